"""Labels, annotations and taints, as Kubernetes takes them."""

import re
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from ...common.names import OUR_PREFIX
from .fields import Many, Text
from .reading import DNS_NAME, matching, plain

# Where each control plane tells the API's load balancer whether it is ready, on its private address.
API_HEALTH_PORT = 6440
# A node registers with a taint of this key, and Cilium takes it off once it runs there.
STARTUP_TAINT = "node.cilium.io/agent-not-ready"
# The CSI driver's chart keeps its pods off a node with this label.
DEDICATED_LABEL, DEDICATED_VALUE = "instance.hetzner.cloud/provided-by", "robot"
_NAME = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_RULE = "Use up to 63 letters, digits and inner -_."
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"

    @property
    def is_for_startup(self) -> bool:
        return self.key == STARTUP_TAINT

    @property
    def keeps_pods_off(self) -> bool:
        return self.effect != "PreferNoSchedule" and not self.is_for_startup

    @property
    def toleration(self) -> dict[str, str]:
        return {"key": self.key, "operator": "Exists", "effect": self.effect}


CONTROL_PLANE_TAINT = Taint("node-role.kubernetes.io/control-plane", "", "NoSchedule")
NOT_READY_TAINT = Taint("node.kubernetes.io/not-ready", "", "NoSchedule")
UNINITIALIZED_TAINT = Taint("node.cloudprovider.kubernetes.io/uninitialized", "", "NoSchedule")


def admits_any_pod(taints: Iterable[Taint]) -> bool:
    return not any(taint.keeps_pods_off for taint in taints)


def permanent_taints(taints: Iterable[Taint]) -> str:
    """Returns the taints that a running node must have, as the scripts read them."""
    return " ".join(sorted(str(taint) for taint in taints if not taint.is_for_startup))


def admits_coredns(taints: Iterable[Taint]) -> bool:
    """Tells whether CoreDNS tolerates these taints. k3s gives CoreDNS two tolerations, and no setting adds another."""
    return all(
        not taint.keeps_pods_off
        or taint.key == "CriticalAddonsOnly"
        or (taint.key, taint.effect) == (CONTROL_PLANE_TAINT.key, CONTROL_PLANE_TAINT.effect)
        for taint in taints
    )


def _key(value: str) -> str:
    if value.startswith(OUR_PREFIX):
        raise ValueError(f"the prefix {OUR_PREFIX} is reserved. Use another.")
    expected = f"a Kubernetes key. {_RULE} after an optional prefix such as example.com/"
    return matching(rf"(?a)((?=[^/]{{1,253}}/){DNS_NAME}/)?{_NAME}", expected, lower=False)(value)


_value = matching(rf"(?a)({_NAME})?", f"a Kubernetes label value. {_RULE} characters", lower=False)


def _hcloud_key(value: str) -> str:
    """Reads the key of a label, for which Hetzner has the same rules as Kubernetes."""
    if taken := re.match(r"((.*\.)?hetzner\.cloud|hcloud|hcloud-ccm)/", value):
        raise ValueError(f"the prefix {taken[0]} is reserved. Use another.")
    return _key(value)


def _taint(value: str) -> Taint:
    parts = re.fullmatch(rf"([^=:]*)(?:=([^:]*))?:({'|'.join(_EFFECTS)})", value)
    if not parts:
        raise ValueError(f"{value!r} is not a taint. Write key=value:Effect, with one of {', '.join(_EFFECTS)}.")
    return Taint(_key(parts[1]), _value(parts[2] or ""), parts[3])


def _distinct(taints: list[Taint]) -> list[Taint]:
    if len({(taint.key, taint.effect) for taint in taints}) < len(taints):
        raise ValueError("has two taints with the same key and effect. Keep one.")
    return taints


Key = Annotated[str, plain(_key)]
Labels = dict[Key, Annotated[str, plain(_value)]]
HcloudLabels = dict[Annotated[str, plain(_hcloud_key)], Annotated[str, plain(_value)]]
Annotations = dict[Key, Text]
Taints = Annotated[Many[Annotated[Taint, plain(_taint)]], AfterValidator(_distinct)]
