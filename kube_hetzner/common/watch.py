"""The names that alerts and healing share with the program and the command. They are in users' clusters."""

from .names import ADDON_RELEASES, OUR_PREFIX

NAMESPACE = "kube-system"
CONFIG_MAPS = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"

SETTINGS_SECRET = "kube-hetzner-watch"
# Each is the name of a service on the control planes, of the Lease that picks its leader, and of its ConfigMap.
ALERTS, HEALING = "kube-hetzner-alerts", "kube-hetzner-healing"
PAUSES = "kube-hetzner-pauses"  # This ConfigMap has the Unix time at which each pause ends.
RECORD_LABEL = f"{OUR_PREFIX}watch"  # It is on all these ConfigMaps and Leases. Each value in the ConfigMaps is JSON.

SILENCE = "silence"  # This pause holds only the alerts. Every other pause holds healing too.
HEALING_LABEL = f"{OUR_PREFIX}healing"  # A node opts out with the value "false".

MONITORING_NAMESPACE, MONITORING_RELEASE = ADDON_RELEASES["monitoring"]
