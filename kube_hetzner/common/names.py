"""How we name things."""

# Marks a label or an annotation as ours, in Kubernetes and at Hetzner.
OUR_PREFIX = "kube-hetzner/"


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.capitalize() for word in others)
