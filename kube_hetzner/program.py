"""The stand-alone program: a cluster from the stack's configuration, with its outputs exported."""

import pulumi

from .components.cluster import K3sCluster
from .errors import Problem, SettingsError


def main() -> K3sCluster:
    cluster = K3sCluster.from_config()
    _keep_name(cluster.pulumi_resource_name)
    cluster.export()
    return cluster


def _keep_name(name: str) -> None:
    """Refuses another name. Every resource is named after it, so `pulumi stack rename` would replace them all."""

    def compare(first: str) -> None:
        if first != name:
            message = f"would change from {first} to {name}, which replaces every server. Set name to {first}."
            raise SettingsError([Problem("name", message)])

    pulumi.Stash("name", input=name, opts=pulumi.ResourceOptions(ignore_changes=["input"])).output.apply(compare)
