"""The arguments of the command that carries a repair out. The repairs that edit the stack's file have none here."""

from __future__ import annotations

import shlex

from ..common.watch import ALERTS, HEALING
from ..inspection.machines import ClusterMachine
from .finding import Action, Repair, Target

_FREE_DISK = (
    ("k3s", "crictl", "rmi", "--prune"),
    ("journalctl", "--vacuum-size=200M"),
    ("df", "-h", "/var/lib/rancher"),
)
_OF_THE_CLUSTER = {
    Action.RECOVER: ["recover"],
    Action.UPGRADE: ["upgrade"],
    Action.TAKE_SNAPSHOT: ["snapshots", "take"],
    Action.LIST_SNAPSHOTS: ["snapshots", "list"],
    Action.TAKE_VOLUME_BACKUP: ["volumes", "take"],
    Action.LIST_VOLUMES: ["volumes", "list"],
    Action.TEST_ALERTS: ["alerts", "test"],
    Action.END_SILENCE: ["alerts", "silence", "0"],
    Action.LIST_WEBHOOKS: [
        "exec",
        "--",
        "kubectl",
        "get",
        "mutatingwebhookconfigurations,validatingwebhookconfigurations",
    ],
}


def pulumi_arguments(repair: Repair) -> list[str] | None:
    return {Action.UP: ["up"], Action.REFRESH_AND_UP: ["up", "--refresh"]}.get(repair.action)


def our_arguments(repair: Repair) -> list[str] | None:
    """Returns the arguments for `kube-hetzner`, or None for a repair that runs Pulumi."""
    commands = dict(_OF_THE_CLUSTER)
    if repair.machines:
        commands.update(_on_machines(*repair.machines))
    if repair.target:
        commands.update(_on_an_object(repair.target))
    return commands.get(repair.action)


def _on_machines(first: ClusterMachine, *others: ClusterMachine) -> dict[Action, list[str]]:
    keys, ssh = [each.key for each in (first, *others)], ["ssh", first.key, "--"]
    systemctl = [*ssh, *first.as_root("systemctl")]
    return {
        Action.POWER_ON: ["reboot", *keys],
        Action.REBOOT: ["reboot", *keys],
        Action.REPLACE: ["replace", *keys],
        Action.START_K3S: [*systemctl, "start", "--no-block", first.unit],
        Action.RESTART_K3S: [*systemctl, "restart", "--no-block", first.unit],
        Action.RENEW_CERTIFICATES: [*systemctl, "start", "kube-hetzner-renew"],
        Action.START_ALERTS: [*systemctl, "restart", ALERTS],
        Action.START_HEALING: [*systemctl, "restart", HEALING],
        Action.FREE_DISK: [*ssh, "; ".join(shlex.join(first.as_root(*command)) for command in _FREE_DISK)],
        Action.UNCORDON: ["exec", "--", "kubectl", "uncordon", first.name],
        Action.TRY_LOGIN: [*ssh, "true"],
        Action.SHOW_LOGS: ["logs", first.key],
    }


def _on_an_object(target: Target) -> dict[Action, list[str]]:
    kind, name, namespace, revision = target
    kubectl, place = ["exec", "--", "kubectl"], [f"--namespace={namespace}"] if namespace else []
    return {
        Action.RESTART_PODS: [*kubectl, "rollout", "restart", f"{kind}/{name}", *place],
        Action.SCALE_TO_ONE: [*kubectl, "scale", f"{kind}/{name}", "--replicas=1", *place],
        Action.SCALE_TO_TWO: [*kubectl, "scale", f"{kind}/{name}", "--replicas=2", *place],
        Action.DESCRIBE: [*kubectl, "describe", f"{kind}/{name}", *place],
        Action.ROLL_BACK: ["exec", "--", "helm", "rollback", name, str(revision), *place],
        Action.RESTORE_VOLUMES: [
            "volumes",
            "restore",
            name,
            *(["--as", namespace] if namespace not in ("", name) else []),
        ],
    }
