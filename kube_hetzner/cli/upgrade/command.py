"""The steps of `upgrade`. It keeps no notes: the stack's setting and its state say where to go on."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from ...lifecycle.route import route
from ...lifecycle.versions import obstacle, order
from ..commands.health import require_health
from ..commands.pending_edits import pending_edits
from ..commands.snapshots import take_snapshots
from ..messages import CommandError, ask_to_go_ahead, say
from ..stack.cluster import StoredCluster
from .channels import Releases, choose_target, read_releases, read_target
from .version_setting import VersionSetting

_EDIT_OF_THE_VERSION = "k3s_version "


def upgrade(cluster: StoredCluster, *, to: str | None, channels: str, only_plan: bool, yes: bool) -> None:
    wanted = None if to is None else read_target(to)
    setting, releases = VersionSetting(cluster), read_releases(channels)
    begun, named = _begun(cluster, setting), setting.version
    if wanted is None and named and not begun and order(named) > order(cluster.version):
        wanted = named  # The user has set a version that one `up` cannot reach.
    target = choose_target(wanted, begun or cluster.version, releases)
    if not (steps := _steps(cluster.version, begun, target, releases)):
        click.echo(f"The cluster runs {cluster.version}, so there is nothing to do.")
        return
    click.echo(f"The cluster runs {cluster.version}. The way to {target}, with one `up` for each step:")
    for number, version in enumerate(steps, 1):
        click.echo(f"  {number}. {version}" + ", which the stack's settings name already" * (version == begun))
    if only_plan:
        return

    if not setting.is_read():
        up, status = cluster.stack.pulumi_command("up"), cluster.stack.our_command("status")
        raise CommandError(
            "nothing was changed, as the version is in your program's code. For each step above, set k3s_version "
            f"there, run `{up}`, and go on once `{status}` finds no problem."
        )
    if not yes:
        say("Each step restarts k3s on every node in turn, and cannot be undone.")
        ask_to_go_ahead()
    if not begun:  # An `up` that was cut short may well have left a problem, for which it is the repair.
        require_health(cluster, seconds=30)
    for number, version in enumerate(steps, 1):
        say(f"Step {number} of {len(steps)}: {version}.")
        cluster = _take_step(cluster, setting, version)
    click.echo(f"The cluster runs {target}. Commit the stack's file, which names that version now.")


def _begun(cluster: StoredCluster, setting: VersionSetting) -> str | None:
    """Returns the version that the stack names, if an `up` to it is possible and has not ended."""
    named, recorded = setting.version, cluster.settings.get("k3s_version", {}).get("shown")
    if named is None or obstacle(cluster.version, named):
        return None
    is_unrecorded = bool(cluster.settings) and recorded != named
    return named if order(named) > order(cluster.version) or is_unrecorded else None


def _steps(running: str, begun: str | None, target: str, releases: Releases) -> Sequence[str]:
    """Some nodes may run the version that was begun, so it comes first even if there is a newer patch by now."""
    return [*filter(None, [begun]), *route(begun or running, target, releases.newest)]


def _refuse_other_edits(cluster: StoredCluster, preview: Mapping[str, Any]) -> None:
    edits = pending_edits(preview, cluster.urn, cluster.stack.resources, replacing=[])
    if others := [edit for edit in edits if not edit.startswith(_EDIT_OF_THE_VERSION)]:
        raise CommandError(
            "this goes no further, as an `up` would also apply these pending edits:\n"
            + "".join(f"  - {edit}\n" for edit in others)
            + f"Undo them, or apply them with `{cluster.stack.pulumi_command('up')}`. Then run this command again."
        )


def _take_step(cluster: StoredCluster, setting: VersionSetting, version: str) -> StoredCluster:
    stack = cluster.stack
    say("Trying the step in a preview.")
    with setting.trying(version):  # What the gate refuses must not stay in the stack's file.
        _refuse_other_edits(cluster, stack.preview({}))
        if cluster.k3s_config.get("etcd-disable-snapshots"):  # Otherwise the `up` takes one.
            take_snapshots(cluster)
    if stack.up(["--yes", "--skip-preview"], {}):
        raise CommandError(
            f"the `up` to {version} has failed, as the lines above say. Repair that, and run this command again."
        )
    upgraded = StoredCluster(stack.read_again())
    if upgraded.version != version:
        raise CommandError(f"`pulumi up` ended without an error, but the cluster still runs {upgraded.version}.")
    require_health(upgraded)
    return upgraded
