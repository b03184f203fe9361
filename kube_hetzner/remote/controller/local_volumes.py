"""Decides whether nodes may leave with the volumes that k3s's provisioner has put on their own disks."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

PROVISIONER = "rancher.io/local-path"


class Claim(NamedTuple):
    node: str
    name: str  # As NAMESPACE/NAME. A volume without a claim stands here as unclaimed/VOLUME.
    is_bound: bool


def nodes_of(volume: Mapping[str, Any]) -> list[str]:
    """Returns the only nodes that a PersistentVolume can be used on. Provisioners name them by a label or a field."""
    terms = volume["spec"].get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", [])
    rules = [rule for term in terms for rule in (*term.get("matchExpressions", []), *term.get("matchFields", []))]
    return [name for rule in rules if rule["operator"] == "In" for name in rule["values"]]


def is_given_up(volume: Mapping[str, Any]) -> bool:
    """Says whether the volume's claim is gone, and Kubernetes is about to delete the data."""
    policy = volume["spec"].get("persistentVolumeReclaimPolicy")
    return (volume.get("status", {}).get("phase"), policy) == ("Released", "Delete")


def is_disposable(claim: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(claim, pattern) for pattern in patterns)


def claims_that_would_be_lost(
    volumes: Sequence[Mapping[str, Any]], leaving: Collection[str], disposable: Collection[str]
) -> list[Claim]:
    return [claim for claim in _claims_on(leaving, volumes) if not is_disposable(claim.name, disposable)]


def claims_to_delete(
    volumes: Sequence[Mapping[str, Any]], leaving: Collection[str], disposable: Collection[str]
) -> list[Claim]:
    """Returns only bound claims, as a new claim of the same name may have taken the place of any other."""
    return [claim for claim in _claims_on(leaving, volumes) if claim.is_bound and is_disposable(claim.name, disposable)]


def _claims_on(nodes: Collection[str], volumes: Sequence[Mapping[str, Any]]) -> Iterator[Claim]:
    for volume in volumes:
        metadata = volume["metadata"]
        if metadata.get("annotations", {}).get("pv.kubernetes.io/provisioned-by") != PROVISIONER or is_given_up(volume):
            continue
        claim = volume["spec"].get("claimRef") or {"namespace": "unclaimed", "name": metadata["name"]}
        is_bound = volume.get("status", {}).get("phase") == "Bound"
        for node in nodes_of(volume):
            if node in nodes:
                yield Claim(node, f"{claim['namespace']}/{claim['name']}", is_bound)
