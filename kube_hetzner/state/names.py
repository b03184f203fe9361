"""The names by which the command finds what the components have stored. They are in users' state, so none may change.

A resource's whole name is its component's name, the generation after a rebuild, and a name from here: `prod-g2-found`.
"""

import re

from ..common.names import CONTROL_PLANE

CLUSTER_TYPE, BOOTSTRAP_TYPE = "kube-hetzner:index:K3sCluster", "kube-hetzner:index:K3sBootstrap"

FOUND = "found"  # The step that creates the cluster.
PREPARE, JOIN, ROLL = "prepare", "join", "roll"  # A node's steps. The node's key comes first: `web-0-prepare`.
GATEWAY_STEP = "gateway-crds"  # The step that installs the CRDs of the Gateway API.
PROVIDER = "kubernetes"  # The provider for the user's resources.

# The remaining names are of Stashes.
CONFIG, SCRIPTS = "config", "scripts"  # A pool's k3s files, and its archive for `roll`. The pool's name comes first.
SSH_PRIVATE_KEY, HOST_KEY_SEED = "ssh-private-key", "host-key-seed"
SSH_KEYS = "ssh-keys"  # The keys that have taken the first one's place. Only a cluster that has rotated its key has it.
READS_CONFIGURATION = "has-no-settings"  # Only `from_config` makes it, at the top of the stack.
DEFAULT_HARDENING = "default-hardening"
APPLIED = "applied"  # The version and the pools of the last rollout that reached every node.
SETTINGS = "settings"  # The settings of the last complete `up`.
WATCH = "watch-record"  # What the services for alerts and healing were last told to do.
MEMBERS = "members"  # The id of each server that the last complete `up` left in the cluster. `recover` deletes it.


def is_control_plane_key(key: str) -> bool:
    return bool(re.fullmatch(rf"{CONTROL_PLANE}-\d+", key))
