"""The user's own Kubernetes objects, from the setting `manifests`. Each is a resource, so a preview shows its diff."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pulumi
from pulumi import Alias, Output, Resource, ResourceOptions

from ...common.mappings import merged
from ...engine.scope import Scope
from ...settings.values.documents import embeds_a_secret
from ...settings.values.manifests import COPIES_OF_THE_OBJECT, Identity, Manifest, identity_of
from ...state.stored import StoredResource
from .origins import Origin, note_origins

# Other objects need these to exist.
_FIRST = ("Namespace", "CustomResourceDefinition")
_NEVER_SECRET = ("apiVersion", "kind", "metadata")
_PREFIX = "manifest"


class Providers(NamedTuple):
    """The options for an object in the cluster, with each of our two Kubernetes providers."""

    creating: ResourceOptions  # It fails if the object exists.
    adopting: Callable[[], ResourceOptions]  # It is made only if an object needs it.


def apply_manifests(
    scope: Scope,
    manifests: Mapping[str, Manifest],
    providers: Providers,
    held_fields: Mapping[Identity, Mapping[str, Any]],
    origins: Mapping[Identity, Origin],
    after: Sequence[Resource],
    *,
    wait: bool,
) -> list[Resource]:
    """Applies the objects. An object is known by what it is, so it may move from one manifest to another.

    `held_fields` are the fields of `spec` that keep their stored values, as Pulumi would replace their object for them.
    """
    things = [(thing, manifest.is_secret) for manifest in manifests.values() for thing in manifest.objects]
    stored = stored_objects(scope)

    def resource(thing: Mapping[str, Any], prerequisites: Sequence[Resource], *, is_secret: bool) -> Resource:
        identity, version = identity_of(thing), thing["apiVersion"].rpartition("/")[2]
        if held := held_fields.get(identity):
            spec = {field: value for field, value in {**thing["spec"], **held}.items() if value is not None}
            thing = {**thing, "spec": spec}
        if not (wait or identity.kind in _FIRST):
            thing = merged(thing, {"metadata": {"annotations": {"pulumi.com/skipAwait": "true"}}})
        kind, was = f"kubernetes:{identity.group or 'core'}/{version}:{identity.kind}", stored.get(identity)
        origin = origins.get(identity, Origin.CREATED)
        own = ResourceOptions(
            parent=scope.parent,
            depends_on=list(prerequisites),
            # Pulumi's type holds the version of the API. Without an alias, a new version would delete the object.
            aliases=[Alias(type_=was.type)] if was and was.type != kind else [],
            retain_on_delete=origin is Origin.TAKEN_OVER or None,
        )
        options = (providers.creating if origin is Origin.CREATED else providers.adopting()).merge(own)
        if is_secret or identity.kind == "Secret" or embeds_a_secret(thing):
            thing, options = _as_secret(thing), options.merge(_options_for_a_secret(scope, identity, was))
        # A URN's parts are set apart by two colons, which the name of a role may hold.
        name = "/".join(filter(None, [_PREFIX, identity.namespace, identity.name.replace(":", "%3A")]))
        return pulumi.CustomResource(kind, scope.name(name), thing, options)

    def apply(are_first: bool, prerequisites: Sequence[Resource]) -> list[Resource]:
        return [
            resource(thing, prerequisites, is_secret=is_secret)
            for thing, is_secret in things
            if (thing["kind"] in _FIRST) == are_first
        ]

    before = [*after, *([note_origins(scope, origins)] if origins else [])]
    first = apply(True, before)
    return [*first, *apply(False, [*before, *first])]


def _as_secret(thing: Mapping[str, Any]) -> dict[str, Any]:
    """Marks all but the object's kind, name and labels as secret. The plugin takes the mark off a Secret's metadata."""
    fields = {field: value if field in _NEVER_SECRET else Output.secret(value) for field, value in thing.items()}
    if annotations := thing["metadata"].get("annotations"):
        fields["metadata"] = {**thing["metadata"], "annotations": Output.secret(annotations)}
    return fields


def _options_for_a_secret(scope: Scope, identity: Identity, stored: StoredResource | None) -> ResourceOptions:
    """Hides the live object's metadata in the state, as any `kubectl apply` adds a copy of the secret to it."""
    annotations = (stored.inputs.get("metadata", {}).get("annotations") or {}) if stored else {}
    if copies := [name for name in COPIES_OF_THE_OBJECT if name in annotations]:
        pulumi.log.warn(
            f"manifests: the state holds the {identity} unencrypted, in its annotation {copies[0]}. This `up` removes "
            "that, but the state's earlier versions and old logs keep it. Change the passwords and keys that it holds.",
            scope.parent,
        )
    # This hides the old copy beside another change. With no other, Pulumi's `--diff` prints all the old inputs.
    hidden = ["metadata"] if copies else None
    return ResourceOptions(additional_secret_outputs=["metadata"], hide_diffs=hidden)


def stored_objects(scope: Scope) -> dict[Identity, StoredResource]:
    """Returns the objects that the manifests had in the last run."""

    def identity(stored: StoredResource) -> Identity:
        group = stored.type.split(":")[1].partition("/")[0]
        namespace, _, name = stored.name.removeprefix(prefix).rpartition("/")
        return Identity("" if group == "core" else group, stored.kind, namespace, name.replace("%3A", ":"))

    prefix = scope.name(f"{_PREFIX}/")
    return {identity(each): each for each in scope.stored.resources if each.name.startswith(prefix)}
