"""How we name things."""

CONTROL_PLANE, WORKER, GATEWAY = "control-plane", "worker", "gateway"  # The roles of machines.
# Marks a label or an annotation as ours, in Kubernetes and at Hetzner.
OUR_PREFIX = "kube-hetzner/"
# A program cannot see the flag `--replace`. So `kube-hetzner replace` tells it, in this environment variable, which
# servers are ordered anew: their logical names, separated by commas.
REPLACING_VARIABLE = "KUBE_HETZNER_REPLACING"
# `kube-hetzner replace --outdated` sets this to the most servers that one `up` replaces for their image or type.
AT_A_TIME_VARIABLE = "KUBE_HETZNER_AT_A_TIME"
# A run lists the changed settings under this line, where `kube-hetzner replace` looks for them.
SETTINGS_HEADING = "These settings change:"
# The namespace and the name of each add-on's Helm release.
ADDON_RELEASES = {
    "ccm": ("kube-system", "hcloud-cloud-controller-manager"),
    "csi": ("kube-system", "hcloud-csi"),
    "traefik": ("traefik", "traefik"),
    "cert_manager": ("cert-manager", "cert-manager"),
    "dns_webhook": ("cert-manager", "cert-manager-webhook-hetzner"),
    "kured": ("kube-system", "kured"),
    "cilium": ("kube-system", "cilium"),
    "autoscaler": ("kube-system", "cluster-autoscaler"),
    "velero": ("velero", "velero"),
    "monitoring": ("monitoring", "kube-prometheus-stack"),
}


def normalized(key: object) -> str:
    """Returns what is the same in every spelling of a setting's name."""
    return str(key).strip().replace("_", "").replace("-", "").lower()


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
