"""What the code does only for the sake of state that an earlier release has written.

The first release is commit e4efec1, and the second is 05fa651. Both call themselves 0.1.0.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from .stored import StoredResource

# Raise this with a change of the scripts that must reach the nodes that exist. `roll` then runs on each node, and
# restarts nothing.
SCRIPTS_REVISION = 3


def digest_in_trigger(stored: StoredResource) -> str | None:
    """Returns the digest that both releases put in `replacement_trigger`, where it stays until the next change."""
    return stored.trigger or None


def is_revision_in_stash_id(stashed: str, digest: str) -> bool:
    """Returns whether `wanted-nodes` is as both releases wrote it: it holds the digest, and its id is the revision."""
    return stashed == digest


def choice_that_drops(unknown_options: Iterable[str]) -> dict[str, bool]:
    """Returns a choice that renders an agent's config.yaml again, as the first release wrote unknown options there."""
    return {"without_unknown_options": True} if list(unknown_options) else {}


def has_digest_changed(old: Mapping[str, str], new: Mapping[str, str], name: str) -> bool:
    """Compares a pool's digest in two rollouts. The first release had no digest `files`, which is then no change."""
    return old.get(name, new[name]) != new[name]


def has_forgotten_its_version(running: str, wanted: str, *, is_set: bool) -> bool:
    """Returns whether `k3s_version` was set and then removed. The first release did not keep a version that was set."""
    return running != wanted and not is_set


def pool_sizes_without_a_record(pools_of_servers: Iterable[str], last_rollout: Mapping[str, Any]) -> dict[str, str]:
    """Returns each pool's count, or `autoscaled`, for a cluster of the first release, which recorded no settings."""
    counts = {name: str(count) for name, count in Counter(filter(None, pools_of_servers)).items()}
    return counts | {name: "autoscaled" for name, pool in last_rollout.items() if pool["autoscaled"]}


def may_api_targets_overlap(running_generations: Iterable[int], generation: int) -> bool:
    """Returns whether the API's load balancer may get its new target before it loses the old target.

    The first release selected control planes by another label, so an upgrade replaces the target, and must leave no
    gap. In a rebuild the old target must go first.
    """
    return all(running == generation for running in running_generations)


def stays_on_control_plane(*, control_plane_has_ingress: bool, taints_of_workers: Iterable[object]) -> bool:
    """Returns whether ingress stays on the control plane, although a pool with a harmless taint could take it.

    The first release sent no ingress to a pool with any taint, so such a cluster's DNS records name its control plane.
    """
    return control_plane_has_ingress and all(taints_of_workers)


def reuses_its_name(release: StoredResource | None) -> bool:
    """Returns a user's chart's input `replace`. Both releases left it out, and adding it would upgrade the chart."""
    return release is None or bool(release.inputs.get("replace"))
