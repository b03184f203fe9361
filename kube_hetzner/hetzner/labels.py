"""Our labels on Hetzner's resources."""

from ..settings.kubernetes import OUR_PREFIX

OWNER_LABEL = f"{OUR_PREFIX}owner"
CLUSTER_LABEL = f"{OUR_PREFIX}cluster"
POOL_LABEL = f"{OUR_PREFIX}pool"
GENERATION_LABEL = f"{OUR_PREFIX}pool-generation"
INGRESS_LABEL = f"{OUR_PREFIX}ingress"
