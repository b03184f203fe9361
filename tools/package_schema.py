"""The schema of the Pulumi package, from which Pulumi writes an SDK for each language."""

import inspect
import types
import typing
from typing import Any

from kube_hetzner.access.base import Access
from kube_hetzner.common.names import camel_case
from kube_hetzner.components.base import EXPORTS, Cluster
from kube_hetzner.components.cluster import K3sCluster
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.secrecy import SECRET_NAMES
from kube_hetzner.settings.section import Section
from kube_hetzner.state.nodes import NodeDetails, SshEndpoint

from .definitions import ANY, STRING, description_of, map_of, reference_to, settings_of, token_of

_VERSIONED: dict[str, Any] = {"respectSchemaVersion": True}
# Pulumi's own choice for a local SDK, but without the last hyphen, which the Go package's folder lacks.
_GO_IMPORT_PATH = {"importBasePath": "example.com/pulumi-kube-hetzner/sdk/go/kubehetzner"}
_STACK_OUTPUTS = map_of(ANY) | {
    "description": "Secret. Export this as `kubeHetzner`, which is where the `kube-hetzner` command looks.",
    "secret": True,
}


def package_schema() -> dict[str, Any]:
    """Returns the schema without its version, which the plugin adds."""
    definitions = {token_of(each): _results(each, typing.get_type_hints(each)) for each in (NodeDetails, SshEndpoint)}
    hints = inspect.get_annotations(Access) | inspect.get_annotations(Cluster)
    outputs = _results(K3sCluster, {name: typing.get_args(hints[name])[0] for name in EXPORTS})
    cluster = {
        "description": " ".join((inspect.getdoc(K3sCluster) or "").split()),
        "isComponent": True,
        "inputProperties": _settings(Settings, definitions)["properties"],
        "properties": outputs["properties"] | {"stackOutputs": _STACK_OUTPUTS},
        "required": [*outputs["required"], "stackOutputs"],
    }
    return {
        "name": "kube-hetzner",
        "description": "A k3s cluster on Hetzner Cloud, with its add-ons, in one `pulumi up`",
        "license": "MIT",
        "language": {"nodejs": _VERSIONED, "csharp": _VERSIONED, "go": _VERSIONED | _GO_IMPORT_PATH},
        "resources": {token_of(K3sCluster): cluster},
        "types": definitions,
    }


def _settings(section: type[Section], definitions: dict[str, Any]) -> dict[str, Any]:
    """Returns a section's type without defaults. An SDK would send them, and a given `count` rules out `autoscale`."""
    properties, required = {}, []
    for setting in settings_of(section):
        if inner := setting.kind.section:
            definitions[token_of(inner)] = _settings(inner, definitions)
        secrecy = {"secret": True} if setting.name in SECRET_NAMES and not inner else {}
        properties[camel_case(setting.name)] = {"description": setting.tooltip, **setting.kind.package, **secrecy}
        required += [camel_case(setting.name)] if setting.info.is_required() else []
    return {"type": "object", "properties": properties, "required": required}


def _results(holder: type, hints: dict[str, Any]) -> dict[str, Any]:
    properties, required = {}, []
    for name, hint in hints.items():
        description = description_of(holder, name)
        secrecy = {"secret": True} if description.startswith("Secret.") else {}
        properties[camel_case(name)] = {"description": description, **_result_type(hint), **secrecy}
        may_lack = types.NoneType in typing.get_args(hint) or name in getattr(holder, "__optional_keys__", ())
        required += [] if may_lack else [camel_case(name)]
    return {"type": "object", "properties": properties, "required": required}


def _result_type(hint: Any) -> dict[str, Any]:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is types.UnionType:
        return _result_type(parts[0])
    if origin is list:
        return {"type": "array", "items": _result_type(parts[0])}
    if origin is dict:
        return map_of(_result_type(parts[1]))
    if typing.is_typeddict(hint):
        return reference_to(hint)
    return {int: {"type": "integer"}, bool: {"type": "boolean"}}.get(hint, STRING)
