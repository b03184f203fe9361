"""The password of the backups. They outlive the add-on, so it stays in the state when that is turned off."""

import secrets

import pulumi
from pulumi import Output

from ...engine.scope import Scope
from ...engine.stashes import keep
from ...settings.model import VolumeBackups

STASH = "volume-backup-password"


def backup_password(scope: Scope, settings: VolumeBackups) -> Output[str] | None:
    """Returns the password and keeps it in the state. It is None for a cluster that has never had backups."""
    if not (settings.enabled or stored_password(scope)):
        return None
    if settings.password is None:
        return keep(scope, STASH, Output.secret(secrets.token_urlsafe(32))).input
    return pulumi.Stash(scope.name(STASH), input=Output.secret(settings.password), opts=scope.options()).input


def stored_password(scope: Scope) -> str | None:
    password: str | None = scope.stored.last_value(scope.of_generation(0).name(STASH))
    return password
