"""`alerts test` and `alerts silence`."""

from datetime import UTC, datetime, timedelta

import click

from ...common.watch import SILENCE
from ...settings.values.fields import seconds_in
from ..messages import CommandError
from ..stack.cluster import StoredCluster
from ..stack.ssh import NoSshAnswer, open_ssh
from ..stack.watch import pause, tell_watch
from ..survey.gathering import THOROUGH, survey

LONGEST_SILENCE = timedelta(days=7)


def send_a_test(cluster: StoredCluster) -> None:
    _require_alerts(cluster)
    with open_ssh(cluster.stack) as ssh:
        found = survey(cluster, ssh, THOROUGH).control_planes
        if not (ready := [each.machine for each in found if each.inspection and each.inspection.is_ready]):
            raise CommandError(f"no control plane is ready. `{cluster.stack.our_command('status')}` says why.")
        try:
            click.echo(tell_watch(ssh, ready[0], "test-alert"), nl=False)
        except NoSshAnswer as failure:
            raise CommandError(f"{failure.reason} Check the URL, and that {ready[0].key} can reach it.") from None


def silence(cluster: StoredCluster, duration: str) -> None:
    seconds = _seconds(duration)
    _require_alerts(cluster)
    with open_ssh(cluster.stack) as ssh:
        if not pause(cluster, ssh, SILENCE, seconds):
            raise CommandError(f"no control plane could be told. `{cluster.stack.our_command('status')}` says why.")
    end = datetime.now(UTC) + timedelta(seconds=seconds)
    click.echo(f"The alerts are silenced until {end:%Y-%m-%d %H:%M} UTC." if seconds else "The alerts are on again.")


def _seconds(duration: str) -> int:
    try:
        seconds = 0 if duration == "0" else seconds_in(duration)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="DURATION") from None
    if seconds > LONGEST_SILENCE.total_seconds():
        hours = LONGEST_SILENCE // timedelta(hours=1)
        raise click.BadParameter(f"it may be {hours}h at most. Or take alerts.webhook out.", param_hint="DURATION")
    return seconds


def _require_alerts(cluster: StoredCluster) -> None:
    if not cluster.watch.get("alerts"):
        command = cluster.stack.pulumi_command("config", "set", "--secret", "--path", "alerts.webhook")
        raise CommandError(f"this cluster sends no alerts. Run `{command}`, and then `pulumi up`.")
