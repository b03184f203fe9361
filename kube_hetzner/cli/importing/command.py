"""The steps of `volumes import`. Nothing changes until every claim has passed, and each step can be repeated."""

from collections.abc import Sequence

import click

from ...access.cluster_api import ClusterApi
from ...diagnosis.copies import name_of, phase_of
from ...hetzner.api.labels import CLUSTER_LABEL, OWNER_LABEL
from ...hetzner.api.rest import HetznerApi
from ...inspection.answers import Record
from ..messages import CommandError, ask_to_go_ahead, say
from ..output import print_table, table
from ..stack.cluster import StoredCluster
from ..survey.cloud import hetzner_api
from ..volumes.waiting import wait_while_it_advances
from .moves import DRIVER, LOCATION, SECRETS_NAMESPACE, Move, handle_of
from .obstacles import obstacles
from .old_cluster import SourceCluster

CLAIMS, VOLUMES, NAMESPACES = "/api/v1/persistentvolumeclaims", "/api/v1/persistentvolumes", "/api/v1/namespaces"
SECONDS_TO_BIND = 120


def import_volumes(cluster: StoredCluster, old: SourceCluster, names: Sequence[str], *, yes: bool) -> None:
    new, hetzner = ClusterApi(cluster.stack.output("kubeconfig")), hetzner_api(cluster)
    if (
        old.get(f"{NAMESPACES}/kube-system")["metadata"]["uid"]
        == new.get(f"{NAMESPACES}/kube-system")["metadata"]["uid"]
    ):
        raise CommandError("--from names this very cluster. Give the old cluster's kubeconfig, and its --context.")
    if not new.get(f"/apis/storage.k8s.io/v1/csidrivers/{DRIVER}"):
        raise CommandError("this cluster has no driver for Hetzner's volumes. Turn addons.csi on, and run `pulumi up`.")

    claims = _chosen(old, names)
    moves = _plan(claims, old, new, hetzner)
    _show(moves, new)
    if not yes:
        say("Both clusters will keep these volumes when their claims are deleted. Run their pods in only one.")
        ask_to_go_ahead()
        moves = _plan(claims, old, new, hetzner)  # A pod may have started while the question was open.
    for move in moves:
        _carry_out(move, old, new)
        _label(move, cluster, hetzner)
    wait_while_it_advances(lambda: _unbound(moves, new), SECONDS_TO_BIND)
    click.echo("The claims have their volumes. Start their workloads in this cluster.")


def _chosen(old: SourceCluster, names: Sequence[str]) -> list[tuple[Record, Record]]:
    """Returns the old cluster's claims that are to come over, each with its PersistentVolume."""

    def is_named(claim: Record, name: str) -> bool:
        return name in (name_of(claim), claim["metadata"]["namespace"])

    volumes = {each["metadata"]["name"]: each for each in old.items(VOLUMES) if handle_of(each)}
    claims = [each for each in old.items(CLAIMS) if not names or any(is_named(each, name) for name in names)]
    movable = [each for each in claims if each["spec"].get("volumeName") in volumes]
    if unknown := [name for name in names if not any(is_named(each, name) for each in movable)]:
        raise CommandError(
            f"the old cluster has no claim with a Hetzner volume under {', '.join(unknown)}. Write NAMESPACE or "
            "NAMESPACE/CLAIM, as `kubectl get persistentvolumeclaims --all-namespaces` shows them."
        )
    if others := [name_of(each) for each in claims if each not in movable]:
        say(f"These claims have no Hetzner volume, so their data stays behind: {', '.join(others)}.")
    if not movable:
        raise CommandError("the old cluster has no claim with a Hetzner volume.")
    return [(each, volumes[each["spec"]["volumeName"]]) for each in movable]


def _plan(
    claims: Sequence[tuple[Record, Record]], old: SourceCluster, new: ClusterApi, hetzner: HetznerApi
) -> list[Move]:
    at_hetzner = {str(each["id"]): each for each in hetzner.all("volumes")}
    new_claims = {name_of(each): each for each in new.items(CLAIMS)}
    new_volumes = {handle_of(each): each for each in new.items(VOLUMES)}
    moves = [
        Move(claim, volume, at_hetzner.get(handle), new_claims.get(name_of(claim)), new_volumes.get(handle))
        for claim, volume in claims
        if (handle := handle_of(volume))
    ]
    pods = old.items("/api/v1/pods")
    if reasons := [f"\n  - {move.name}: {reason}" for move in moves for reason in obstacles(move, pods)]:
        raise CommandError(f"nothing was changed, as these claims cannot come over yet:{''.join(reasons)}")
    return moves


def _show(moves: Sequence[Move], new: ClusterApi) -> None:
    rows, locations = table("CLAIM", "VOLUME", "SIZE", "LOCATION", "STATE"), set()
    for move in moves:
        if volume := move.at_hetzner:
            locations.add(location := volume["location"]["name"])
            state = "is here already" if move.is_done else "comes over" + " with its passphrase" * bool(move.old_secret)
            rows.add_row(move.name, str(volume["id"]), f"{volume['size']} GB", location, state)
    print_table(rows)
    served = {node["metadata"].get("labels", {}).get(LOCATION) for node in new.items("/api/v1/nodes")}
    for location in sorted(locations - served):
        say(f"This cluster has no node in {location}. A volume cannot move, so its pods will wait until there is one.")


def _carry_out(move: Move, old: SourceCluster, new: ClusterApi) -> None:
    old.retain(move.old_volume["metadata"]["name"])  # It comes first, so that no interruption leaves the data exposed.
    secrets = f"{NAMESPACES}/{SECRETS_NAMESPACE}/secrets"
    if not move.new_volume:
        if move.old_secret and not new.get(f"{secrets}/{move.volume_name}"):
            data = old.get(f"{NAMESPACES}/{move.old_secret['namespace']}/secrets/{move.old_secret['name']}")["data"]
            new.create(secrets, {"metadata": {"name": move.volume_name}, "data": data})
        new.create(VOLUMES, move.volume())
    if not move.new_claim:
        if not new.get(f"{NAMESPACES}/{move.namespace}"):
            new.create(NAMESPACES, {"metadata": {"name": move.namespace}})
        new.create(f"{NAMESPACES}/{move.namespace}/persistentvolumeclaims", move.claim())


def _label(move: Move, cluster: StoredCluster, hetzner: HetznerApi) -> None:
    """Labels the volume as the cluster's, so that `status` prices it and a destroy names it."""
    if move.at_hetzner and cluster.owner:
        hetzner.call(
            "PUT",
            f"volumes/{move.at_hetzner['id']}",
            {"labels": {**move.at_hetzner["labels"], OWNER_LABEL: cluster.owner, CLUSTER_LABEL: cluster.name}},
        )


def _unbound(moves: Sequence[Move], new: ClusterApi) -> str | None:
    bound = {name_of(each): each["spec"]["volumeName"] for each in new.items(CLAIMS) if phase_of(each) == "Bound"}
    waiting = [move.name for move in moves if bound.get(move.name) != move.volume_name]
    return f"Waiting for the claims to take their volumes: {', '.join(waiting)}." if waiting else None
