"""Names the servers that are off or gone, and refuses an `up` that cannot succeed without them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...common.names import CONTROL_PLANE, GATEWAY
from ...errors import Caution, Problem
from ...hetzner.servers.power import GONE, OFF, repair
from ...remote.controller.decisions import is_quorum, spare_members
from ...state.names import MEMBERS, is_control_plane_key
from ..facts import Facts

FIRST = f"{CONTROL_PLANE}-0"
START_ANEW = "raise generation, with `restore` if you have a snapshot, and run `pulumi up --refresh`"


class Outage(NamedTuple):
    state: str
    urn: str | None  # None for a server that this `up` replaces or removes.


@dataclass(frozen=True)
class Outages:
    down: Mapping[str, Outage]  # By the node's key.
    nodes: Sequence[str]  # The nodes that the last complete `up` left.
    ordered: Sequence[str]
    # Without a load balancer, the API's address leads to the first control plane alone.
    has_api_load_balancer: bool = False

    @property
    def members(self) -> list[str]:
        return [key for key in self.nodes if is_control_plane_key(key)]

    @property
    def spare(self) -> int:
        return spare_members(sum(key not in self.down for key in self.members), len(self.members))

    @property
    def has_quorum(self) -> bool:
        return not self.members or self.spare >= 0

    def warnings(self) -> Iterator[str]:
        for key, (state, urn) in self.down.items():
            if not self.has_quorum and is_control_plane_key(key):
                yield f"{key} {state}."
            elif urn:
                yield f"{key} {state}. {self._meaning(key)} {repair(state, urn)}"
            else:
                yield f"{key} {state}, and this `up` replaces or removes it without a drain."
        if not self.has_quorum:
            yield self._without_quorum()

    def obstacle(self, changed: Sequence[str]) -> str | None:
        """Returns why this `up` cannot succeed, if it cannot.

        `changed` are the paths of the settings that change. Only the firewall and the protection need no cluster.
        """
        needs_the_cluster = any(not path.startswith(("firewall.", "protect")) for path in changed)
        if not self.has_quorum and (self.ordered or needs_the_cluster):
            return "This change needs the cluster, and etcd has no quorum. Nothing was bought or changed."
        staying = [key for key, outage in self.down.items() if outage.urn]
        if staying and "ssh.key_generation" in changed:
            return (
                f"{' and '.join(staying)} would keep the earlier SSH key, so nothing was changed. Repair that first, "
                "or replace it with `kube-hetzner replace`."
            )
        needed = [key for key in staying if key == GATEWAY or (key == FIRST and not self.has_api_load_balancer)]
        if any(map(is_control_plane_key, self.ordered)):  # etcd admits nobody while a member is down.
            needed += [key for key in staying if is_control_plane_key(key) and key not in needed]
        if self.ordered and needed:
            return (
                f"New servers could not join without {' and '.join(needed)}, so none was bought. "
                "Repair that first, or replace it with `kube-hetzner replace`."
            )
        return None

    def _meaning(self, key: str) -> str:
        if key == GATEWAY:
            return "The nodes cannot reach the internet, and Pulumi cannot reach them."
        if not is_control_plane_key(key):
            return "Its pods do not run, and a change of its settings stops there."
        more = f"can lose {self.spare} more" if self.spare > 0 else "can lose no more"
        return f"etcd keeps its quorum and its data, and {more} of its {len(self.members)} members."

    def _without_quorum(self) -> str:
        exist = sum(key not in self.down or self.down[key].state == OFF for key in self.members)
        if is_quorum(exist, len(self.members)):
            fix = "Its data is still on their disks: power the control planes on in the Hetzner Console."
        elif exist:
            fix = "Too few are left to form one. Run `kube-hetzner recover`, which keeps the data of one that is left."
        else:
            fix = f"Its data is lost, but for the snapshots in a bucket. To start anew, {START_ANEW}."
        return f"etcd has lost its quorum, so the API is down. {fix}"


def check_outages(facts: Facts) -> Iterator[Problem]:
    if not facts.plan.inventory.is_known:
        return
    kept = {key: server.id for key, server in facts.servers.kept.items()}
    last = facts.scope.stored.last_record(facts.scope.name(MEMBERS)) or kept
    status = {str(server.id): server.status for server in facts.plan.existing}
    down = {}
    for key, number in (last | kept).items():
        # A rebuild that is now undone has deleted the gateway itself.
        if status.get(number, "off") == "off" and (key in kept or key != GATEWAY):
            down[key] = Outage(OFF if number in status else GONE, facts.servers.kept[key].urn if key in kept else None)
    outages = Outages(down, list(last), facts.servers.ordered, facts.settings.api.load_balancer)
    yield from (Caution("the cluster", warning) for warning in outages.warnings())
    if obstacle := outages.obstacle(facts.diff.paths):
        yield Problem("the cluster", obstacle)
