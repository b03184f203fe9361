"""Our labels on Hetzner's resources."""

from ...common.names import OUR_PREFIX

OWNER_LABEL = f"{OUR_PREFIX}owner"
CLUSTER_LABEL = f"{OUR_PREFIX}cluster"
POOL_LABEL = f"{OUR_PREFIX}pool"
GENERATION_LABEL = f"{OUR_PREFIX}pool-generation"
INGRESS_LABEL = f"{OUR_PREFIX}ingress"
API_LABEL = f"{OUR_PREFIX}api"
LINEAGE_LABEL = f"{OUR_PREFIX}lineage"
# These are set only where they differ from what a server without them has.
MTU_LABEL = f"{OUR_PREFIX}mtu"
PROTECTED_LABEL = f"{OUR_PREFIX}protected"  # Tells our protection from a protection that was set by hand.
USERS_LABELS_LABEL = f"{OUR_PREFIX}labels"  # A hash of the setting `hcloud_labels`.
# The CSI driver puts this on each volume of an encrypted class.
ENCRYPTED_LABEL = f"{OUR_PREFIX}encrypted"
# The one label that every release of the autoscaler puts on a server. Its value must be unique in the project.
GROUP_LABEL = "hcloud/node-group"
# The load balancers select their targets by these.
TARGET_LABELS = (API_LABEL, INGRESS_LABEL)


def with_generation(value: str, generation: int) -> str:
    """Returns the value of a label that selects servers. During a rebuild, no selector may find both clusters."""
    return f"{value}.g{generation}" if generation else value


def generation_of(value: str) -> int:
    """Returns the generation that `with_generation` has put in a label's value."""
    return int(value.partition(".g")[2] or 0)
