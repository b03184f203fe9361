"""Makes a `K3sCluster` for a program in another language, with the guards that a Python program has."""

import importlib.metadata
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi
from pulumi import Inputs, Resource, ResourceOptions
from pulumi.provider import ConstructResult, Provider

from ..common.names import camel_case
from ..components.base import EXPORTS
from ..components.cluster import K3sCluster
from ..components.seal import LINKS_IN_A_PLUGIN
from ..components.stack_clusters import stack_clusters
from ..engine.scope import Scope
from ..engine.sdk import adopt_the_stack
from ..engine.stashes import on_change
from ..errors import KubeHetznerError, Problem, refuse
from .inputs import read_inputs

SCHEMA = Path(__file__).with_name("schema.json")


class ClusterProvider(Provider):
    """The provider of the component. Pulumi starts a provider for each preview and each update."""

    def __init__(self) -> None:
        version = importlib.metadata.version("kube-hetzner")
        super().__init__(version, json.dumps(json.loads(SCHEMA.read_text("utf-8")) | {"version": version}))
        self._made: list[str] = []

    def construct(
        self, name: str, resource_type: str, inputs: Inputs, options: ResourceOptions | None = None
    ) -> ConstructResult:
        self._refuse_a_second(name)
        adopt_the_stack()
        stack_clusters().seal_links = LINKS_IN_A_PLUGIN
        settings, sources = read_inputs(inputs)
        with stack_clusters().checking():
            waits = ResourceOptions(depends_on=[*sources, _refuse_a_rebuild(name, settings)])
        cluster = K3sCluster(name, settings, ResourceOptions.merge(options, waits))
        return ConstructResult(cluster.urn, _outputs(cluster))

    def _refuse_a_second(self, name: str) -> None:
        """Refuses a second cluster, as a plugin cannot tell when the list that would reveal a rename is whole."""
        self._made.append(name)
        if len(self._made) > 1:
            raise KubeHetznerError(
                f"This program makes the clusters {' and '.join(sorted(self._made))}. Outside Python, a stack may hold "
                "only one, or renaming one would delete it without a warning. Give each a stack of its own."
            )


def _refuse_a_rebuild(name: str, settings: Mapping[str, Any]) -> Resource:
    """Refuses a rebuild. Only in Python can the user's resources be told that they go with the old cluster."""

    def compare(was: object, now: object) -> None:
        message = (
            "cannot change outside Python, as Pulumi could not take your Kubernetes resources out of the old cluster. "
            f"Put it back (it was {was}). To start anew, make a new stack, with `restore` for the data."
        )
        refuse([Problem("generation", message)])

    return on_change(Scope.of_stack(name), "first-generation", settings.get("generation", 0), compare)


def _outputs(cluster: K3sCluster) -> dict[str, Any]:
    outputs = {output: getattr(cluster, output) for output in EXPORTS}
    nodes = cluster.nodes.apply(lambda known: {key: _respelled(node) for key, node in known.items()})
    return _respelled(outputs) | {"nodes": nodes, "stackOutputs": pulumi.Output.secret(outputs)}


def _respelled(values: Mapping[str, Any]) -> dict[str, Any]:
    return {camel_case(field): value for field, value in values.items()}
