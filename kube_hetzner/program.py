"""The stand-alone program: a cluster from the stack's configuration, with its outputs exported."""

import re

import pulumi

from .cluster import K3sCluster
from .errors import Problem, SettingsError
from .settings.stack import read_stack_settings


def main() -> K3sCluster:
    settings = read_stack_settings()
    name = str(settings.pop("name", None) or re.sub(r"[^a-z0-9]+", "-", pulumi.get_stack().lower()).strip("-"))
    cluster = K3sCluster(name, settings)
    _keep_name(name)
    cluster.export()
    return cluster


def _keep_name(name: str) -> None:
    """Every resource is named after the cluster, so `pulumi stack rename` would otherwise replace them all."""

    def compare(first: str) -> None:
        if first != name:
            message = f"would change from {first} to {name}, which replaces every server. Set name to {first}."
            raise SettingsError([Problem("name", message)])

    pulumi.Stash("name", input=name, opts=pulumi.ResourceOptions(ignore_changes=["input"])).output.apply(compare)
