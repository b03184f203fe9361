"""Turns a repair into the command that carries it out. The command names the stack as the user did."""

import re
import shlex
from typing import assert_never

from ...common.names import camel_case
from ...diagnosis.finding import Action, Repair
from ...settings.secrecy import is_secret
from ..stack.pulumi_cli import Stack
from ..survey.bucket import path_of_setting

_FREE_DISK = (
    ("k3s", "crictl", "rmi", "--prune"),
    ("journalctl", "--vacuum-size=200M"),
    ("df", "-h", "/var/lib/rancher"),
)


def command_for(repair: Repair, stack: Stack) -> str:
    ours, up, keys = stack.our_command, stack.pulumi_command("up"), [machine.key for machine in repair.machines]
    kind, name, namespace, revision = repair.target or ("", "", "", 0)
    place = [f"--namespace={namespace}"] if namespace else []

    def kubectl(*arguments: str) -> str:
        return ours("exec", "--", "kubectl", *arguments)

    def systemctl(*arguments: str) -> str:
        return ours("ssh", keys[0], "--", *repair.machines[0].as_root("systemctl", *arguments))

    match repair.action:
        case Action.UP:
            return up
        case Action.REFRESH_AND_UP:
            return stack.pulumi_command("up", "--refresh")
        case Action.ADMIT_TO_SSH:
            return " && ".join([*_ask_for_a_source(stack, "ssh"), up])
        case Action.ADMIT_TO_API:
            return " && ".join([*_ask_for_a_source(stack, "api"), up])
        case Action.ADMIT_TO_SSH_AND_API:
            return " && ".join([*_ask_for_a_source(stack, "ssh"), *_ask_for_a_source(stack, "api"), up])
        case Action.ADD_BUCKET:
            return " && ".join([*_ask_about_the_bucket(stack, "endpoint", "bucket", "access_key", "secret_key"), up])
        case Action.SET_BUCKET_NAME:
            return " && ".join([*_ask_about_the_bucket(stack, "bucket"), up])
        case Action.SET_BUCKET_KEYS:
            return " && ".join([*_ask_about_the_bucket(stack, "access_key", "secret_key"), up])
        case Action.POWER_ON | Action.REBOOT:
            return ours("reboot", *keys)
        case Action.REPLACE:
            return ours("replace", *keys)
        case Action.RECOVER:
            return ours("recover")
        case Action.START_K3S:
            return systemctl("start", "--no-block", repair.machines[0].unit)
        case Action.RESTART_K3S:
            return systemctl("restart", "--no-block", repair.machines[0].unit)
        case Action.RENEW_CERTIFICATES:
            return systemctl("start", "kube-hetzner-renew")
        case Action.FREE_DISK:
            script = "; ".join(shlex.join(repair.machines[0].as_root(*command)) for command in _FREE_DISK)
            return ours("ssh", keys[0], "--", script)
        case Action.TAKE_SNAPSHOT:
            return ours("snapshots", "take")
        case Action.UNCORDON:
            return kubectl("uncordon", repair.machines[0].name)
        case Action.RESTART_PODS:
            return kubectl("rollout", "restart", f"{kind}/{name}", *place)
        case Action.SCALE_TO_ONE:
            return kubectl("scale", f"{kind}/{name}", "--replicas=1", *place)
        case Action.ROLL_BACK:
            return ours("exec", "--", "helm", "rollback", name, str(revision), *place)
        case Action.TRY_LOGIN:
            return ours("ssh", keys[0], "--", "true")
        case Action.SHOW_LOGS:
            return ours("logs", keys[0])
        case Action.DESCRIBE:
            return kubectl("describe", f"{kind}/{name}", *place)
        case Action.LIST_WEBHOOKS:
            return kubectl("get", "mutatingwebhookconfigurations,validatingwebhookconfigurations")
        case Action.LIST_SNAPSHOTS:
            return ours("snapshots", "list")
        case Action.TAKE_VOLUME_BACKUP:
            return ours("volumes", "take")
        case Action.RESTORE_VOLUMES:
            return ours("volumes", "restore", name, *(["--as", namespace] if namespace not in ("", name) else []))
        case Action.LIST_VOLUMES:
            return ours("volumes", "list")
        case _:
            assert_never(repair.action)


def _config(stack: Stack, verb: str, *arguments: str) -> str:
    return stack.pulumi_command("config", verb, "--path", *arguments)


def _ask_about_the_bucket(stack: Stack, *settings: str) -> list[str]:
    """Returns commands that ask for each value, so that no key stands in the shell's history."""
    configuration = stack.configuration()

    def ask(setting: str) -> str:
        flags = ["--secret"] if is_secret(f"backups.s3.{setting}") else []
        return _config(stack, "set", *flags, path_of_setting(configuration, camel_case(setting)))

    return [*map(ask, settings)]


def _ask_for_a_source(stack: Stack, service: str) -> list[str]:
    """Returns the commands that add to the firewall's sources. There are none if the program sets the sources."""
    settings = {
        f"{key}.{spelt}": sources
        for key, section in stack.configuration().items()
        if key.partition(":")[2] == "firewall" and isinstance(section, dict)
        for spelt, sources in section.items()
        if re.fullmatch(rf"(?i){service}[-_]?sources", spelt)
    }
    for path, sources in settings.items():
        if isinstance(sources, list):
            return [_config(stack, "set", f"{path}[{len(sources)}]")]
        # A single value may stand for a list, and Pulumi cannot add to such a value.
        as_a_list = [_config(stack, "rm", path), _config(stack, "set", f"{path}[0]", str(sources))]
        return [*as_a_list, _config(stack, "set", f"{path}[1]")]
    return []
