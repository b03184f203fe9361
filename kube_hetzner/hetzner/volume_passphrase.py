"""The passphrase of encrypted volumes. Nothing can give a volume another, so it stays for as long as one exists.

Hetzner is asked which there are, and not Kubernetes, since a volume outlives a rebuild and its cluster's API.
"""

import secrets
from collections.abc import Awaitable, Callable
from typing import Any

import pulumi
from pulumi import Output, ResourceHookArgs

from ..engine.outputs import in_background
from ..engine.scope import Scope
from ..engine.sdk import has_engine, value_of
from ..engine.stashes import IN_PREVIEW_TOO, keep
from ..errors import Problem, SettingsError
from ..settings.model import Settings, Volumes
from .api import names
from .client import HetznerClient
from .labels import ENCRYPTED_LABEL, OWNER_LABEL
from .project import Project

STASH = "volume-passphrase"
Volume = dict[str, Any]
FindVolumes = Callable[[], Awaitable[list[Volume]]]


def cluster_passphrase(project: Project, settings: Settings) -> Output[str | None]:
    async def find() -> list[Volume]:
        """The volumes of a restored cluster have the label of the one that made them."""
        owner, servers = await value_of(project.owner), await value_of(project.existing_servers)
        ids = {int(server.id) for server in servers or []}
        volumes = await encrypted_volumes(project.client) if servers is not None else []
        return [each for each in volumes if each["labels"].get(OWNER_LABEL) == owner or each["server"] in ids]

    return volume_passphrase(project.scope, settings.addons.csi, "addons.csi", find, is_restored=bool(settings.restore))


async def encrypted_volumes(client: HetznerClient) -> list[Volume]:
    return await client.request(lambda api: api.all("volumes", ENCRYPTED_LABEL)) or []


def volume_passphrase(
    scope: Scope, settings: Volumes, path: str, find: FindVolumes, *, is_restored: bool
) -> Output[str | None]:
    """It is None where nothing is encrypted. It fails for a change that would lose a volume's data."""
    setting = f"{path}.encryption_passphrase"

    async def refuse_a_drop() -> None:
        if volumes := await find():
            message = (
                f"would lose its passphrase, without which these volumes cannot be read: {names(volumes)}. Keep "
                f"an encrypted class, or set {setting} to the output volume_passphrase, until they are deleted."
            )
            raise SettingsError([Problem(path, message)])

    async def refuse_a_change(_: ResourceHookArgs) -> None:
        if volumes := await find():
            message = f"cannot change, as these volumes are encrypted with the old one: {names(volumes)}."
            raise SettingsError([Problem(setting, f"{message} Put it back, or remove it to keep the old one.")])

    def refuse_a_new_one(_: ResourceHookArgs) -> None:
        message = (
            "is required in a restore, or the snapshot's encrypted volumes could not be read. Give the old stack's "
            "output volume_passphrase. If this cluster exists already, take restore out instead."
        )
        raise SettingsError([Problem(setting, message)])

    def hook(check: Callable[[ResourceHookArgs], Any]) -> list[Any]:
        return [pulumi.ResourceHook(scope.name(STASH), check, IN_PREVIEW_TOO)] if has_engine() else []

    if not settings.has_passphrase:
        return in_background(refuse_a_drop())
    if settings.encryption_passphrase is None:
        hooks = pulumi.ResourceHookBinding(before_create=hook(refuse_a_new_one) if is_restored else [])
        return keep(scope, STASH, Output.secret(secrets.token_urlsafe(32)), hooks=hooks).input
    options = scope.options(hooks=pulumi.ResourceHookBinding(before_update=hook(refuse_a_change)))
    return pulumi.Stash(scope.name(STASH), input=Output.secret(settings.encryption_passphrase), opts=options).input
