"""Asks Hetzner, every machine, the API, the ingress address and the bucket about a cluster, all at once."""

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from ...common import cron
from ...common.background import in_background
from ...common.names import WORKER
from ...diagnosis.facts import DELETED, OFF, BucketFault, Cloud, Condition, Survey
from ...inspection import ingress_probe
from ...inspection.answers import Inspection, Record, parse_inspection
from ...inspection.machines import ClusterMachine
from ...inspection.questions import questions_for
from ...k3s import probe
from ...s3.errors import BucketError
from ..stack.cluster import StoredCluster
from ..stack.ssh import ClusterSsh, NoSshAnswer
from .bucket import SnapshotBucket
from .cloud import autoscaled_servers, hetzner_api, read_cloud

T = TypeVar("T")


class Patience(NamedTuple):
    """In seconds."""

    for_an_answer: int
    in_all: int


# `status` must be quick. A command that acts on the answers must not take a slow machine for a dead machine.
QUICK, THOROUGH = Patience(4, 7), Patience(15, 60)


def inspect(
    cluster: StoredCluster,
    ssh: ClusterSsh,
    machine: ClusterMachine,
    patience: Patience,
    peers: Sequence[str] = (),
    questions: Mapping[str, str] | None = None,
) -> Inspection:
    data = {"limit": str(patience.for_an_answer), "peers": " ".join(peers), "snapshots": cluster.snapshot_folder}
    data |= questions if questions and machine.is_control_plane else {}
    output = ssh.ask(machine, "inspect", data, dial_seconds=patience.for_an_answer, seconds=patience.in_all)
    return parse_inspection(output)


def survey(
    cluster: StoredCluster, ssh: ClusterSsh, patience: Patience, *, through_peers: bool = False, in_full: bool = False
) -> Survey:
    """Returns what was found out within the time limit.

    With `through_peers`, the control planes also ask each other, which finds a peer that only SSH cannot reach.
    `in_full` adds what only the diagnosis needs: the ingress address, DNS, the pods and the releases.
    """
    machines, began = list(cluster.machines), datetime.now(UTC)
    hetzner = in_background(read_cloud, cluster, hetzner_api(cluster, tries=2)) if cluster.is_at_hetzner else None
    peers = _peers(cluster, hetzner, patience) if through_peers else []
    deadline = time.monotonic() + patience.in_all

    def outcome(future: Future[T]) -> T | OSError | NoSshAnswer:
        try:
            return future.result(max(deadline - time.monotonic(), 0))
        except TimeoutError:
            return OSError(f"it has not answered within {patience.in_all} s.")
        except (OSError, NoSshAnswer) as error:
            return error

    volumes = cluster.volume_backups if in_full else None
    questions = None
    if in_full:
        namespaces = [release.namespace for release in cluster.releases]
        questions = questions_for(cluster.k3s_config, namespaces, has_volume_backups=volumes is not None)
    asked = {each: in_background(inspect, cluster, ssh, each, patience, peers, questions) for each in machines}
    address = cluster.stack.optional_output("ingress_ip") if in_full and not cluster.is_unfinished else None
    ingress = in_background(ingress_probe.obstacle, address) if address else None
    api = in_background(_api_obstacle, cluster)
    bucket = SnapshotBucket.of_cluster(cluster)
    listing = in_background(bucket.snapshots) if bucket else None

    nodes = _first_list_of_nodes([asked[each] for each in cluster.control_planes], deadline)
    cloud = outcome(hetzner) if hetzner else None
    for machine in _autoscaled(cluster, nodes, cloud if isinstance(cloud, Cloud) else None):
        asked[machine] = in_background(inspect, cluster, ssh, machine, patience)

    def condition(machine: ClusterMachine) -> Condition:
        listed = cloud.servers if isinstance(cloud, Cloud) and machine.server_id else None
        record = listed.get(machine.server_id or 0) if listed else None
        server = record["status"] if record else None if listed is None else DELETED
        # Another machine may have a deleted server's address, and a server that is off needs no waiting for.
        answer = OSError(f"it is {server}.") if server in (DELETED, OFF) else outcome(asked[machine])
        silence = str(answer) if isinstance(answer, OSError) else ""
        return Condition(
            machine=machine,
            server=server,
            inspection=answer if isinstance(answer, Inspection) else None,
            silence=answer.reason if isinstance(answer, NoSshAnswer) else silence,
            node=nodes.get(machine.name),
            is_fenced=bool(record and not record["private_net"]),
            snapshot_due=_snapshot_due(cluster, began, answer) if in_full and machine.is_control_plane else None,
        )

    api_error, snapshots = outcome(api), outcome(listing) if listing else None
    ingress_error = outcome(ingress) if ingress else None
    return Survey(
        time=began,
        conditions=[*map(condition, asked)],
        cloud=cloud if isinstance(cloud, Cloud) else None,
        cloud_error=str(cloud) if isinstance(cloud, Exception) else None,
        api_error=None if api_error is None else str(api_error),
        bucket=_bucket_fault(snapshots) if isinstance(snapshots, Exception) else snapshots,
        own_uploads=[each for each in snapshots if cluster.has_taken(each.name)] if isinstance(snapshots, list) else [],
        ingress_error=None if ingress_error is None else str(ingress_error),
        volume_backup_due=cron.last_due(volumes.cron, began) if volumes else None,
    )


def _snapshot_due(cluster: StoredCluster, now: datetime, answer: Inspection | Exception) -> datetime | None:
    schedule = cron.of_snapshots(cluster.k3s_config)
    return cron.last_due(schedule, now, answer.zone) if isinstance(answer, Inspection) else None


def _bucket_fault(error: Exception) -> BucketFault:
    if isinstance(error, BucketError):
        return BucketFault(error.message, error.has_bad_keys, error.is_missing)
    return BucketFault(str(error))


def _peers(cluster: StoredCluster, hetzner: Future[Cloud] | None, patience: Patience) -> list[str]:
    """Returns all control planes' private addresses. Servers that a failed `up` has ordered may hold the quorum."""
    peers = [each.private_ip for each in cluster.control_planes]
    with contextlib.suppress(OSError):  # The survey reports it as `cloud_error`.
        for server in hetzner.result(patience.in_all).unlisted_control_planes if hetzner else []:
            peers += [attachment["ip"] for attachment in server["private_net"]]
    return peers


def _api_obstacle(cluster: StoredCluster) -> str | None:
    if cluster.is_unfinished:
        return "the stack has no address for it yet"
    outputs = {"ca.crt": "cluster_ca_certificate", "admin.crt": "client_certificate", "admin.key": "client_key"}
    context = probe.as_administrator({file: cluster.stack.output(name) for file, name in outputs.items()})
    return probe.obstacle(cluster.stack.output("api_endpoint"), context)


def _first_list_of_nodes(control_planes: Sequence[Future[Inspection]], deadline: float) -> dict[str, Record]:
    with contextlib.suppress(TimeoutError):
        for answer in as_completed(control_planes, deadline - time.monotonic()):
            if not answer.exception() and (nodes := answer.result().nodes) is not None:
                return {node["metadata"]["name"]: node for node in nodes}
    return {}


def _autoscaled(cluster: StoredCluster, nodes: Mapping[str, Record], cloud: Cloud | None) -> Iterator[ClusterMachine]:
    """Yields the autoscaled nodes. Each has its host key on its Node, and shares the others' SSH key and gateway."""
    static = cluster.machines[0].login if cluster.machines else None
    if not (static and cloud):
        return
    is_private = static.address == cluster.machines[0].private_ip
    for server in autoscaled_servers(cloud):
        annotations = nodes.get(server["name"], {}).get("metadata", {}).get("annotations", {})
        private_ip, login = server["private_net"][0]["ip"], None
        if ssh := annotations.get("kube-hetzner/ssh"):
            address = private_ip if is_private else server["public_net"]["ipv4"]["ip"]
            login = replace(static, address=address, host_key=" ".join(ssh.split()[3:5]))
        yield ClusterMachine(server["name"], server["name"], WORKER, login, private_ip, server["id"])
