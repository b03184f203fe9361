"""The last phase of a rotation of the SSH key: every machine loses the earlier keys."""

from collections.abc import Sequence

from pulumi import Input, Output, Resource

from ...common.keys import ssh_public_key
from ...engine.outputs import after
from ...engine.stashes import record
from .. import steps
from ..installation import Members, StartedCluster
from ..key_ring import ADMITTED, ALONE


def retire_earlier_keys(cluster: StartedCluster, autoscaled: Input[Sequence[str]], members: Members) -> list[Resource]:
    """Runs once the autoscaler has the new key, and no other step writes keys. `autoscaled` names its servers then."""
    scope, ring = cluster.scope, cluster.blueprint.key_ring
    if not ring:
        return []
    logins = [node.login for node in cluster.nodes] + ([cluster.gateway] if cluster.gateway else [])
    is_everywhere = Output.all(*(Output.all(login.host_key, login.private_key) for login in logins))
    prepared = [node.prepared for node in cluster.nodes]
    # From here on the earlier key may go, so the next `up` must start with the new key.
    admitted = record(scope, ADMITTED, after(ring.public_key, is_everywhere), after=prepared)

    desired, before = {"key": ring.public_key}, [admitted, members.api_reachable]
    retired = {"retired": steps.lines([key.apply(ssh_public_key) for key in ring.earlier])}
    context = {
        **cluster.membership.peer_access,
        **retired,
        "peer-key": ring.key,
        "authorized-keys": cluster.nodes[0].group.files["authorized-keys"],
        "expected": Output.concat(cluster.membership.names, steps.lines(autoscaled)),
    }
    done = [cluster.coordinator.run("retire-keys", desired, context=context, after=before)]
    if cluster.gateway:
        step = steps.Step(scope, "gateway-retire-keys", "swap-key", cluster.gateway)
        done.append(step.run(desired, context={"name": "gateway", **retired}, after=before))
    return [record(scope, ALONE, ring.public_key, after=done)]
