"""Finds the cluster that a snapshot comes from.

Clusters that come from the same snapshots have the same k3s token.
"""

import pulumi_hcloud as hcloud
from pulumi import Output

from ..common import keys
from .api.labels import LINEAGE_LABEL, OWNER_LABEL
from .api.rest import HetznerApi
from .project import Project


def mark_snapshot_source(project: Project, token: Output[str]) -> None:
    """Labels the cluster with a hash of its k3s token.

    The token is certain only after the servers are created, so the label goes on an empty placement group, which is
    free.
    """
    lineage = Output.unsecret(token.apply(_lineage))
    labels = Output.all(project.labels(), lineage).apply(lambda known: {**known[0], LINEAGE_LABEL: known[1]})
    options = project.scope.options(protect=project.protection)
    hcloud.PlacementGroup(project.generation_scope.name("lineage"), type="spread", labels=labels, opts=options)


def running_copies(api: HetznerApi, k3s_token: str, owner: str) -> list[str]:
    """Returns the servers of other clusters that have this k3s token, and so come from the same snapshots."""
    markers = api.all("placement_groups", f"{LINEAGE_LABEL}={_lineage(k3s_token)}")
    others = sorted({marker["labels"][OWNER_LABEL] for marker in markers} - {owner})
    return [server["name"] for other in others for server in api.all("servers", f"{OWNER_LABEL}={other}")]


def _lineage(k3s_token: str) -> str:
    return keys.derive(k3s_token, "lineage")[:16]
