"""A thing that is wrong, and its repair as plain data. `commands.py` words the repair."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from ..inspection.machines import ClusterMachine
from .facts import Survey
from .recorded import Recorded

_LONGEST_QUOTE = 400


class Level(Enum):
    PROBLEM = "problem"
    UNKNOWN = "unknown"  # Something could not be asked.
    NOTICE = "notice"


class Action(Enum):
    """What a repair does. `status --json` prints the values, so none may be renamed."""

    # These actions run `pulumi up`, most after they have asked for a setting.
    UP = "up"
    REFRESH_AND_UP = "refresh-and-up"
    ADMIT_TO_SSH = "admit-to-ssh"
    ADMIT_TO_API = "admit-to-api"
    ADMIT_TO_SSH_AND_API = "admit-to-ssh-and-api"
    ADD_BUCKET = "add-bucket"
    SET_BUCKET_NAME = "set-bucket-name"
    SET_BUCKET_KEYS = "set-bucket-keys"
    UPGRADE = "upgrade"
    # These actions work on machines.
    POWER_ON = "power-on"
    REBOOT = "reboot"
    REPLACE = "replace"
    RECOVER = "recover"
    START_K3S = "start-k3s"
    RESTART_K3S = "restart-k3s"
    RENEW_CERTIFICATES = "renew-certificates"
    FREE_DISK = "free-disk"
    TAKE_SNAPSHOT = "take-snapshot"
    # These actions work on an object in Kubernetes.
    UNCORDON = "uncordon"
    RESTART_PODS = "restart-pods"
    SCALE_TO_ONE = "scale-to-one"
    SCALE_TO_TWO = "scale-to-two"
    ROLL_BACK = "roll-back"
    # These actions work on the backups of volumes.
    TAKE_VOLUME_BACKUP = "take-volume-backup"
    RESTORE_VOLUMES = "restore-volumes"
    # These actions work on alerts and healing.
    START_ALERTS = "start-alerts"
    START_HEALING = "start-healing"
    TEST_ALERTS = "test-alerts"
    END_SILENCE = "end-silence"
    # These actions only look, where a person must decide.
    TRY_LOGIN = "try-login"
    SHOW_LOGS = "show-logs"
    DESCRIBE = "describe"
    LIST_WEBHOOKS = "list-webhooks"
    LIST_SNAPSHOTS = "list-snapshots"
    LIST_VOLUMES = "list-volumes"

    @property
    def is_destructive(self) -> bool:
        """Tells whether it may cut a machine's power, or give up the data on a disk."""
        return self in (Action.REBOOT, Action.REPLACE, Action.RECOVER, Action.RESTORE_VOLUMES)


class Target(NamedTuple):
    """An object in Kubernetes, or a revision of a Helm release."""

    kind: str
    name: str
    namespace: str = ""
    revision: int = 0


class Repair(NamedTuple):
    action: Action
    machines: tuple[ClusterMachine, ...] = ()
    target: Target | None = None


class Finding(NamedTuple):
    level: Level
    text: str
    repair: Repair | None = None  # None where no command can do it. The text then says what can.
    subject: str = ""  # Findings with one subject are one problem for the alerts, whose words change while it lasts.
    has_a_deadline: bool = False  # Such a notice is an alert too, as every problem is.


class Case(NamedTuple):
    recorded: Recorded
    survey: Survey


def on(action: Action, *machines: ClusterMachine) -> Repair:
    return Repair(action, machines)


def problem(text: str, repair: Repair | None = None) -> Finding:
    return Finding(Level.PROBLEM, text, repair)


def unknown(text: str) -> Finding:
    return Finding(Level.UNKNOWN, text)


def notice(text: str, repair: Repair | None = None) -> Finding:
    return Finding(Level.NOTICE, text, repair)


def quote(message: str) -> str:
    """Makes one short line of another program's message. Anybody who may write an Event could else forge a repair."""
    line = " ".join("".join(each if each.isprintable() else " " for each in message).split()).rstrip(".")
    half = _LONGEST_QUOTE // 2  # Go's errors have their cause at the end.
    return line if len(line) <= _LONGEST_QUOTE else f"{line[:half]} ... {line[-half:]}"
