"""How we name things."""

CONTROL_PLANE, WORKER, GATEWAY = "control-plane", "worker", "gateway"  # The roles of machines.
# Marks a label or an annotation as ours, in Kubernetes and at Hetzner.
OUR_PREFIX = "kube-hetzner/"
# A program cannot see the flag `--replace`. So `kube-hetzner replace` tells it, in this environment variable, which
# servers are ordered anew: their logical names, separated by commas.
REPLACING_VARIABLE = "KUBE_HETZNER_REPLACING"
# A run lists the changed settings under this line, where `kube-hetzner replace` looks for them.
SETTINGS_HEADING = "These settings change:"


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
