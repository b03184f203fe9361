"""Refuses what `protect` forbids. Pulumi itself would refuse only when it comes to delete, which it does last."""

import re
from collections.abc import Iterator

from ...common.names import CONTROL_PLANE
from ...errors import Problem
from ...hetzner.api.labels import POOL_LABEL
from ...hetzner.planning.changes import stored_servers
from ...settings.model import Api, Ingress
from ...state.names import FOUND
from ...state.stored import StoredResource
from ...state.upgrades import pool_sizes_without_a_record
from ..contents.edits import Edits
from ..facts import Facts

LIFT_IT = "Undo the edit. If you do mean that, first take protect out and run `up`."


def check_protected_resources(facts: Facts) -> Iterator[Problem]:
    """Refuses to delete what the state protects, so taking `protect` out in the same edit permits no deletion."""
    scope, settings = facts.scope, facts.settings
    founding_steps = [each for each in scope.stored.of_kind("Command") if each.name.endswith("-found")]
    if any(each.is_protected and each.name != scope.name(FOUND) for each in founding_steps):
        yield Problem(
            "generation",
            f"would rebuild a protected cluster from nothing. {LIFT_IT} If no `up` can succeed any more, run "
            "`pulumi state unprotect --all` instead.",
        )
        return

    lasting, deleted = scope.of_generation(0), list[tuple[str, StoredResource | None]]()
    fronts: dict[str, Api | Ingress] = {"api": settings.api, "ingress": settings.ingress}
    for path, front in fronts.items():
        if not front.load_balancer:
            deleted.append((f"{path}.load_balancer", scope.stored.get("LoadBalancer", lasting.name(path))))
        elif path == "ingress" and settings.ingress.load_balancer_id is not None:
            deleted.append(("ingress.load_balancer_id", scope.stored.get("LoadBalancer", lasting.name(path))))
        if front.floating_ip is not True:
            deleted.append((f"{path}.floating_ip", scope.stored.get("FloatingIp", lasting.name(f"{path}-address"))))
    # Pulumi does let one edit lift a protection and replace the resource. A refresh forgets a server that is gone.
    existing = {str(server.id) for server in facts.plan.existing}
    replaced = [server for server in facts.servers.replaced.values() if facts.is_protected and server.id in existing]
    servers = [*facts.servers.removed, *replaced]
    for path, resource in [*deleted, *((_path_of(_pool_of(server)), server) for server in servers)]:
        yield from _refuse_if_protected(path, resource)


def check_protected_contents(edits: Edits) -> Iterator[Problem]:
    """Refuses to delete a release or an object that has Pulumi's resource option `protect`."""
    for child, release in edits.leaving_releases.items():
        yield from _refuse_if_protected(edits.wanted.setting_of(child), release)
    for thing in edits.leaving_objects.values():
        yield from _refuse_if_protected("manifests", thing)


def check_lost_keys(facts: Facts) -> Iterator[Problem]:
    """Refuses to shrink a protected cluster for a key that was lost in a merge. A count must be written out.

    It goes by the settings of the last complete `up`, so that a pool whose first `up` failed can be taken out again.
    """
    scope, settings = facts.scope, facts.settings
    founding_step = scope.stored.get("Command", scope.name(FOUND))
    if not (founding_step and (founding_step.is_protected or facts.is_protected)):
        return
    for name, had in sorted(_recorded_pools(facts).items()):
        path = _path_of(name)
        pool = settings.control_plane if name == CONTROL_PLANE else settings.node_pools.get(name)
        if pool is None and had != "0":
            fix = f"Put it back. If you do mean that, first run `up` with {path}.count set to 0."
            yield Problem(path, f"is gone, which would delete its nodes from a protected cluster. {fix}")
        elif pool and pool.model_fields_set.isdisjoint(["count", "autoscale", "hosts"]) and had not in ("0", "1"):
            fix = "Put back what it had. If you do mean that, set it to 1."
            yield Problem(
                f"{path}.count", f"is not set, which would leave one of a protected pool's {had} nodes. {fix}"
            )


def _recorded_pools(facts: Facts) -> dict[str, str]:
    """Returns each pool of the last complete `up` with its count, or with the kind of its nodes."""
    if not (record := facts.diff.old):
        return pool_sizes_without_a_record(map(_pool_of, stored_servers(facts.scope)), facts.k3s.running_pools)

    def had(path: str) -> str:
        if f"{path}.autoscale" in record:
            return "autoscaled"
        if any(each.startswith(f"{path}.hosts.") for each in record):
            return "dedicated"
        if f"{path}.count" in record:
            return record[f"{path}.count"]["shown"]
        return "1" if path == "control_plane" or path.removeprefix("node_pools.") in facts.k3s.running_pools else "0"

    pools = [found[1] for path in record if (found := re.fullmatch(r"node_pools\.([^.]+)", path))]
    return {name: had(_path_of(name)) for name in (CONTROL_PLANE, *pools)}


def _refuse_if_protected(path: str, resource: StoredResource | None) -> Iterator[Problem]:
    if resource and resource.is_protected:
        yield Problem(path, f"this would delete the protected {resource.kind} {resource.name}. {LIFT_IT}")


def _pool_of(server: StoredResource) -> str:
    """Returns the name of the server's pool, which is empty for the gateway."""
    return str(server.inputs["labels"].get(POOL_LABEL, "").partition(".")[0])


def _path_of(pool: str) -> str:
    return {CONTROL_PLANE: "control_plane", "": "network.private_nodes"}.get(pool, f"node_pools.{pool}")
