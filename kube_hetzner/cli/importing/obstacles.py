"""Why a claim cannot come over yet. Each reason is a sentence that gives the fix."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ...diagnosis.copies import claims_of, name_of, phase_of
from ...inspection.answers import Record
from .moves import Move, handle_of


def obstacles(move: Move, old_pods: Sequence[Record]) -> Iterator[str]:
    if move.is_done:
        return
    if not move.at_hetzner:
        yield (
            f"this cluster's Hetzner project has no volume {handle_of(move.old_volume)}. Move the volume to this "
            "project in the Hetzner Console."
        )
    elif users := [pod["metadata"]["name"] for pod in old_pods if _uses(pod, move)]:
        yield f"pods of the old cluster still use it: {', '.join(users)}. Scale their workload to 0 there."
    elif server := move.at_hetzner["server"]:
        yield (
            f"its volume is still attached to the server {server}. If its pods have only just stopped, wait a minute. "
            f"If that server is off, run: hcloud volume detach {move.at_hetzner['id']}"
        )
    yield from _in_the_new_cluster(move)


def _uses(pod: Record, move: Move) -> bool:
    """A pod that is still pending counts too, as it would attach the volume again."""
    is_running = pod["metadata"]["namespace"] == move.namespace and phase_of(pod) not in ("Succeeded", "Failed")
    return is_running and move.old_claim["metadata"]["name"] in claims_of(pod).values()


def _in_the_new_cluster(move: Move) -> Iterator[str]:
    if volume := move.new_volume:
        holder = volume["spec"].get("claimRef")
        if holder and name_of({"metadata": holder}) != move.name:
            yield f"this cluster has given its volume to the claim {name_of({'metadata': holder})}. Leave it out."
        elif phase_of(volume) == "Released":
            yield (
                f"its earlier claim in this cluster was deleted. Delete the PersistentVolume {move.volume_name} too, "
                "after you have checked that its reclaim policy is Retain."
            )
    if not (claim := move.new_claim):
        return
    spec, offered = claim["spec"], move.old_volume["spec"]
    is_being_filled = "volume.kubernetes.io/selected-node" in claim["metadata"].get("annotations", {})
    if spec.get("volumeName", move.volume_name) != move.volume_name or is_being_filled:
        yield (
            "this cluster has a claim of that name with a volume of its own. If that data may go, scale its workload "
            "to 0 and delete that claim."
        )
    elif (
        _bytes(spec["resources"]["requests"]["storage"]) > _bytes(offered["capacity"]["storage"])
        or spec.get("volumeMode") != offered.get("volumeMode")
        or not {*spec["accessModes"]} <= {*offered["accessModes"]}
    ):
        yield (
            "this cluster has an empty claim of that name, which asks for a larger size or another mode than the "
            "volume has. Delete that claim."
        )


def _bytes(quantity: str) -> Decimal:
    """Reads a quantity in the form in which the API returns it, such as 10Gi, 500M or 1e9."""
    parts = re.fullmatch(r"(.*?)([mkKMGTPE]?)(i?)", quantity)
    assert parts
    power = -1 if parts[2] == "m" else " KMGTPE".index(parts[2].upper() or " ")
    return Decimal(parts[1]) * Decimal(1024 if parts[3] else 1000) ** power
