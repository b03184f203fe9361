"""The cluster's Hetzner project: the servers that exist there, and the labels that mark the cluster's resources."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pulumi
import pulumi_hcloud as hcloud
from pulumi import Input, Output
from pulumi_hcloud.outputs import GetServersServerResult

from ..engine.outputs import after, resolved
from ..engine.scope import Scope
from ..engine.stashes import DESTROY, REBUILD, forbid_change, remember
from ..errors import KubeHetznerError, SettingsError
from ..settings.fields import NETWORK_ZONES
from ..settings.model import Settings
from .cleanup import Cleanup
from .client import HetznerClient
from .labels import CLUSTER_LABEL, OWNER_LABEL, with_generation
from .token import if_set

T = TypeVar("T")


@dataclass(frozen=True)
class Project:
    """What every Hetzner resource of a cluster is made with."""

    scope: Scope  # For resources that outlast a rebuild.
    generation_scope: Scope  # For those that a rebuild makes again.
    zone: str
    protection: bool | None  # Pulumi's, as a resource option.
    hetzner_protection: bool | None  # Hetzner's, as an input that an unprotected resource does not have.
    users_labels: Mapping[str, str]
    owner: Output[str]
    client: HetznerClient
    cleanup: Cleanup
    lookup: pulumi.InvokeOutputOptions
    pricing: Output[Any]  # None if Hetzner did not answer.
    existing_servers: Output[Sequence[GetServersServerResult]]  # As they were when this run began.
    prerequisites: tuple[Output[Any] | pulumi.Resource, ...] = ()

    def after(self, *prerequisites: Output[Any] | pulumi.Resource) -> "Project":
        """What is made with the returned project is created after these checks and resources, and deleted before."""
        return replace(self, prerequisites=(*self.prerequisites, *prerequisites))

    def when_ready(self, value: Input[T]) -> Output[T]:
        """The value, once the prerequisites are done."""
        return after(resolved(value), *self.prerequisites)

    def forbid_change(self, child: str, settings: Mapping[str, Any], *, until_rebuild: bool = False) -> Output[None]:
        """Makes these settings immutable, from the first run in which the prerequisites pass."""
        scope, remedy = (self.generation_scope, REBUILD) if until_rebuild else (self.scope, DESTROY)
        return forbid_change(scope, child, settings, once=self.when_ready(None), remedy=remedy)

    def with_generation(self, value: str) -> str:
        return with_generation(value, self.generation_scope.generation)

    @property
    def common_labels(self) -> dict[str, Input[str]]:
        return {**self.users_labels, OWNER_LABEL: self.owner, CLUSTER_LABEL: self.scope.cluster}

    def labels(self, extra: dict[str, str] | None = None) -> Output[dict[str, Input[str]]]:
        """Every resource takes its labels from here, which is how it comes to wait for the prerequisites."""
        return self.when_ready({**self.common_labels, **(extra or {})})

    def selector(self, *terms: str) -> Output[str]:
        """A label selector for resources of this cluster."""
        return _selector(self.owner, *terms)


def open_project(
    scope: Scope, provider: pulumi.ProviderResource, token: Output[str], owner: Output[str], settings: Settings
) -> Project:
    client = HetznerClient(token, if_set(provider.endpoint) if isinstance(provider, hcloud.Provider) else None)
    # This request comes first, because the provider's own look-ups answer a wrong token with a traceback.
    pricing: Output[Any] = Output.from_input(_read_prices(client, scope))
    lookup = pulumi.InvokeOutputOptions(provider=provider)
    selector: Output[str] = after(_selector(owner), pricing)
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
        lookup=lookup,
        pricing=pricing,
        # Given the selector as an output, a first preview would skip the look-up, and the checks that rest on it.
        existing_servers=selector.apply(
            lambda known: hcloud.get_servers_output(with_selector=known, opts=lookup).servers
        ),
    )


def owner_id(scope: Scope) -> Output[str]:
    """A random id for the cluster's labels. Its name would not do, as two stacks may use the same one."""
    return remember(scope, "owner", secrets.token_hex(8))


def numeric_id(resource: pulumi.CustomResource) -> Output[int]:
    """Ids come out of the provider as text, and go in as numbers."""
    return resource.id.apply(int)


def _selector(owner: Output[str], *terms: str) -> Output[str]:
    return owner.apply(lambda known: ",".join([f"{OWNER_LABEL}={known}", *terms]))


async def _read_prices(client: HetznerClient, scope: Scope) -> Any:
    try:
        return await client.request(lambda api: api.call("GET", "pricing")["pricing"])
    except SettingsError:
        raise
    except KubeHetznerError as error:
        pulumi.log.warn(f"Going on without Hetzner's prices. {error}", scope.parent)
        return None
