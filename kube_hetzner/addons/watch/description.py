"""Describes the cluster to its control planes, which cannot read the stack."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import pulumi
import yaml
from pulumi import Output
from pulumi_kubernetes.helm.v3 import Release

from ...common import cron
from ...common.names import CONTROL_PLANE, WORKER
from ...diagnosis.recorded import VeleroNames
from ...engine.outputs import resolved
from ...hetzner.infrastructure import Infrastructure
from ...hetzner.project import numeric_id
from ...k3s.installation import StartedCluster
from ...watch.settings import WatchSettings
from ..backups.location import bucket_of

# The options of k3s that the diagnosis reads. Others hold secrets that it does not need.
_OPTIONS = ("service-cidr", "cluster-dns", "cluster-domain", "disable", "etcd-s3", "etcd-disable-snapshots")
_OPTIONS_OF_SNAPSHOTS = "etcd-snapshot-"


def describe(
    cloud: Infrastructure,
    k3s: StartedCluster,
    token: Output[str],
    releases: Sequence[Release],
    volume_backups: VeleroNames | None,
) -> Output[WatchSettings]:
    settings, addons = cloud.settings, cloud.settings.addons
    # Alerts alone are no reason to put a token in a cluster that has none.
    has_token = settings.healing.enabled or addons.ccm.enabled or addons.csi.enabled
    endpoint = Output.all(cloud.project.client.access["endpoint"]).apply(
        lambda known: known[0] or os.environ.get("HCLOUD_ENDPOINT")
    )
    options = Output.from_input(k3s.nodes[0].group.files["config.yaml"]).apply(_options)
    fields = {
        "cluster": k3s.scope.cluster,
        "identity": k3s.identity,
        "stack": pulumi.get_stack(),
        "nodes": _nodes(cloud),
        "node_groups": [group.name for group in cloud.autoscaling.groups],
        "network_id": Output.from_input(cloud.network.id).apply(int),
        "drain_timeout": settings.drain_timeout,
        "hetzner": {"token": token, "endpoint": endpoint} if has_token else None,
        "heals": settings.healing.enabled,
        "floating_ips": floating_ips(cloud),
        **dict(settings.alerts),
        "k3s_options": options,
        "is_protected": settings.protect,
        "releases": [[each.namespace, each.name, each.status.revision.apply(int)] for each in releases],
        "volume_backups": volume_backups,
        "bucket": bucket_of(settings.backups.s3, settings).apply(dataclasses.asdict) if settings.backups.s3 else None,
        "snapshot_gap": options.apply(lambda known: _seconds_between(cron.of_snapshots(known))),
        "volume_backup_gap": _seconds_between(volume_backups.cron) if volume_backups else None,
    }
    return resolved(fields).apply(lambda known: WatchSettings(**known))


def floating_ips(cloud: Infrastructure) -> list[dict[str, Any]]:
    """Returns the Floating IPs that healing moves, each with the names of the nodes that can hold it."""
    entrances = {"api": (cloud.api, cloud.api_servers), "ingress": (cloud.ingress, cloud.ingress_servers)}
    return [
        {"id": entrance.floating_ip.id, "purpose": purpose, "nodes": [server.name for server in servers.values()]}
        for purpose, (entrance, servers) in entrances.items()
        if entrance.floating_ip and servers and cloud.settings.healing.enabled
    ]


def _nodes(cloud: Infrastructure) -> list[dict[str, Any]]:
    ours = {each.host.key: {"server_id": numeric_id(each.server), "urn": each.server.urn} for each in cloud.machines}
    return [
        {"key": host.key, "name": host.name, "private_ip": host.private_ip, **ours.get(host.key, {})}
        | {"role": CONTROL_PLANE if pool.is_control_plane else WORKER}
        for host, pool in [
            *((each.host, each.pool) for each in cloud.machines),
            *((each.host, each.pool) for each in cloud.dedicated),
        ]
    ]


def _options(config: str) -> Mapping[str, Any]:
    options = yaml.safe_load(config).items()
    return {name: value for name, value in options if name in _OPTIONS or name.startswith(_OPTIONS_OF_SNAPSHOTS)}


def _seconds_between(schedule: str) -> float | None:
    return gap.total_seconds() if (gap := cron.longest_gap(schedule)) else None
