"""The user's own Kubernetes objects, from the setting `manifests`. Each is a resource, so a preview shows its diff."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
from pulumi import Alias, Output, Resource, ResourceOptions

from ..engine.scope import Scope
from ..settings.manifests import Manifest, identity_of

# Other objects need these to exist.
_FIRST = ("Namespace", "CustomResourceDefinition")
# Pulumi's type holds the version of the API. Without an alias, a new version would delete the object that it has made.
_VERSIONS = [
    f"v{major}{stage}" for major in (1, 2, 3) for stage in ("", "alpha1", "alpha2", "alpha3", "beta1", "beta2", "beta3")
]
_NEVER_SECRET = ("apiVersion", "kind", "metadata")


def apply_manifests(
    scope: Scope, manifests: Mapping[str, Manifest], in_cluster: ResourceOptions, after: Sequence[Resource]
) -> list[Resource]:
    """An object is known by what it is, so it may move from one manifest to another."""
    things = [(thing, manifest.is_secret) for manifest in manifests.values() for thing in manifest.objects]

    def apply(are_first: bool, prerequisites: Sequence[Resource]) -> list[Resource]:
        options = in_cluster.merge(ResourceOptions(parent=scope.parent, depends_on=list(prerequisites)))
        return [
            _resource(scope, thing, options, is_secret=is_secret or thing["kind"] == "Secret")
            for thing, is_secret in things
            if (thing["kind"] in _FIRST) == are_first
        ]

    first = apply(True, after)
    return [*first, *apply(False, [*after, *first])]


def _resource(scope: Scope, thing: Mapping[str, Any], options: ResourceOptions, *, is_secret: bool) -> Resource:
    identity, version = identity_of(thing), thing["apiVersion"].rpartition("/")[2]

    def type_at(version: str) -> str:
        return f"kubernetes:{identity.group or 'core'}/{version}:{identity.kind}"

    fields = {
        field: Output.secret(value) if is_secret and field not in _NEVER_SECRET else value
        for field, value in thing.items()
    }
    aliases = [Alias(type_=type_at(other)) for other in _VERSIONS if other != version]
    # A URN's parts are set apart by two colons, which the name of a role may hold.
    name = "/".join(filter(None, ["manifest", identity.namespace, identity.name.replace(":", "%3A")]))
    return pulumi.CustomResource(
        type_at(version), scope.name(name), fields, options.merge(ResourceOptions(aliases=aliases))
    )
