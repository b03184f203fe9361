"""The cluster's Hetzner project: what exists there, and the labels that mark the cluster's resources."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pulumi
from pulumi import Input, Output

from ..engine.outputs import after, resolved
from ..engine.scope import Scope
from ..engine.stashes import remember
from ..settings.model import Settings
from ..settings.values.fields import NETWORK_ZONES
from .api.cleanup import Cleanup
from .api.client import HetznerClient
from .api.labels import CLUSTER_LABEL, OWNER_LABEL, with_generation
from .planning.inventory import Inventory

T = TypeVar("T")


@dataclass(frozen=True)
class Project:
    """What every Hetzner resource of a cluster is made with."""

    scope: Scope  # For resources that outlast a rebuild.
    generation_scope: Scope  # For resources that a rebuild makes again.
    zone: str
    protection: bool | None  # Pulumi's, as a resource option.
    hetzner_protection: bool | None  # Hetzner's, as an input that an unprotected resource does not have.
    users_labels: Mapping[str, str]
    owner: Output[str]
    client: HetznerClient
    cleanup: Cleanup
    inventory: Inventory  # As it was when this run began.
    prerequisites: tuple[Output[Any] | pulumi.Resource, ...] = ()

    def after(self, *prerequisites: Output[Any] | pulumi.Resource) -> "Project":
        """Returns a project whose resources are created after these prerequisites, and deleted before them."""
        return replace(self, prerequisites=(*self.prerequisites, *prerequisites))

    def when_ready(self, value: Input[T]) -> Output[T]:
        """Returns the value, once the prerequisites are done."""
        return after(resolved(value), *self.prerequisites)

    def with_generation(self, value: str) -> str:
        return with_generation(value, self.generation_scope.generation)

    def holder_of(self, address: str) -> int | None:
        """Returns the id of the server that had a Floating IP when this run began, by the name of its assignment."""
        if not (stored := self.scope.stored.get("FloatingIpAssignment", self.scope.name(address))):
            return None
        holders = {each["id"]: each["server"] for each in self.inventory.floating_ips}
        holder: int | None = holders.get(int(stored.inputs["floatingIpId"]), int(stored.inputs["serverId"]))
        return holder

    @property
    def common_labels(self) -> dict[str, Input[str]]:
        return {**self.users_labels, OWNER_LABEL: self.owner, CLUSTER_LABEL: self.scope.cluster}

    def labels(self, extra: dict[str, str] | None = None) -> Output[dict[str, Input[str]]]:
        """Returns a resource's labels. Every resource takes them from here, and so waits for the prerequisites."""
        return self.when_ready({**self.common_labels, **(extra or {})})

    def selector(self, *terms: str) -> Output[str]:
        """Returns a label selector for resources of this cluster."""
        return self.owner.apply(lambda known: ",".join([f"{OWNER_LABEL}={known}", *terms]))


def open_project(
    scope: Scope,
    provider: pulumi.ProviderResource,
    client: HetznerClient,
    owner: Output[str],
    settings: Settings,
    inventory: Inventory,
) -> Project:
    return Project(
        scope=scope.using(provider),
        generation_scope=scope.using(provider).of_generation(settings.generation),
        zone=NETWORK_ZONES[settings.location],
        protection=settings.protection,
        hetzner_protection=settings.protect_at_hetzner or None,
        users_labels=settings.hcloud_labels,
        owner=owner,
        client=client,
        cleanup=Cleanup(scope, client),
        inventory=inventory,
    )


def owner_id(scope: Scope) -> str:
    """Returns a random id for the cluster's labels. Its name would not do, as two stacks may share a name."""
    return str(scope.stored.first_value(scope.name("owner")) or secrets.token_hex(8))


def keep_owner(scope: Scope, owner: str) -> Output[str]:
    return remember(scope.before_the_verdict(), "owner", owner)


def numeric_id(resource: pulumi.CustomResource) -> Output[int]:
    """Ids come out of the provider as text, and go in as numbers."""
    return resource.id.apply(int)
