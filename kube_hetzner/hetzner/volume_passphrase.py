"""The passphrase of encrypted volumes. Nothing can give a volume another, so it stays for as long as one exists."""

import secrets

import pulumi
from pulumi import Output

from ..engine.scope import Scope
from ..engine.stashes import keep
from ..settings.model import Volumes

STASH = "volume-passphrase"


def volume_passphrase(scope: Scope, settings: Volumes) -> Output[str | None]:
    """Returns the passphrase and keeps it in the state. It is None where nothing is encrypted."""
    if not settings.has_passphrase:
        return Output.from_input(None)
    if settings.encryption_passphrase is None:
        return keep(scope, STASH, Output.secret(secrets.token_urlsafe(32))).input
    given = Output.secret(settings.encryption_passphrase)
    return pulumi.Stash(scope.name(STASH), input=given, opts=scope.options()).input


def stored_passphrase(scope: Scope) -> str | None:
    passphrase: str | None = scope.stored.last_value(scope.of_generation(0).name(STASH))
    return passphrase
