"""Options and kernel settings that contradict the hardening profile that the user has named.

Where no profile is named, the user's own option stands. One that only tunes a control, such as another audit policy, is
never a contradiction.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...common.option_values import is_on
from ...errors import Problem
from ..hardening import ADMISSION_PLUGINS, CIPHERS, CIS, KERNEL, NONE
from ..model import K3sSettings, NodeSetup
from ..pools import Pool
from .options import all_layers, flags

# By an option and its flag: what the profile needs, and a test of whether a value gives that.
Controls = Mapping[tuple[str, str], tuple[str, Callable[[str], bool]]]

_API, _KUBELET = "kube-apiserver-arg", "kubelet-arg"


def _items(value: str) -> set[str]:
    return {each.strip().removesuffix("_SHA256") for each in value.split(",")}  # Go has two names for ChaCha20's.


def _is_positive(value: str) -> bool:
    return bool(re.fullmatch(r"[1-9]\d*", value))


_OF_STANDARD: Controls = {
    (_API, "audit-log-path"): ("an audit log", lambda value: value not in ("", "/dev/null")),
    (_API, "audit-policy-file"): ("an audit log", bool),
    (_API, "admission-control-config-file"): ("its own configuration of Pod Security", lambda _: False),
    (_API, "disable-admission-plugins"): (
        f"the plugins PodSecurity, {' and '.join(ADMISSION_PLUGINS)}",
        lambda value: _items(value).isdisjoint(["PodSecurity", *ADMISSION_PLUGINS]),
    ),
    (_API, "enable-admission-plugins"): (
        "NodeRestriction in that list",
        lambda value: "NodeRestriction" in _items(value),
    ),
    (_KUBELET, "tls-cipher-suites"): (
        "its own ciphers, or some of them",
        lambda value: _items(value) <= _items(",".join(CIPHERS)),
    ),
    (_KUBELET, "protect-kernel-defaults"): ("that to be true", lambda value: not value or is_on(value)),
}
_OF_CIS: Controls = {
    **_OF_STANDARD,
    (_API, "enable-admission-plugins"): (
        f"{' and '.join(ADMISSION_PLUGINS)} in that list",
        lambda value: _items(value).issuperset(ADMISSION_PLUGINS),
    ),
    (_API, "service-account-extend-token-expiration"): (
        "that to be false",
        lambda value: value.lower() in ("0", "f", "false"),
    ),
    (_KUBELET, "pod-max-pids"): ("a limit", _is_positive),
    ("kube-controller-manager-arg", "terminated-pod-gc-threshold"): ("a limit", _is_positive),
}


def contradictions(settings: K3sSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    if (profile := settings.hardening) in (None, NONE):
        return

    def refusal(path: str, what: str, needed: str) -> Problem:
        return Problem(path, f"{what}, and hardening: {profile} needs {needed}. Take it out, or set hardening to none.")

    for path, options in all_layers(settings, pools).items():
        for (option, flag), (needed, gives_it) in (_OF_CIS if profile == CIS else _OF_STANDARD).items():
            if (value := flags(options, option).get(flag)) is not None and not gives_it(value):
                yield refusal(f"{path}.{option}", f"sets {flag}", needed)
        if isinstance(protects := options.get("protect-kernel-defaults"), str | int) and not is_on(protects):
            yield refusal(f"{path}.protect-kernel-defaults", "is off", "it on")
        if profile == CIS and is_on(options.get("disable-network-policy")) and "flannel-backend" not in options:
            yield refusal(f"{path}.disable-network-policy", "is on", "NetworkPolicies to be enforced")
    setups = {"node_setup": settings.node_setup} | {f"{pool.path}.node_setup": pool.node_setup for pool in pools}
    for path, setup in setups.items():
        for place, name, value in _kernel_settings(setup):
            if name in KERNEL and int(value) != KERNEL[name]:
                yield refusal(f"{path}.{place}", f"sets {name} to {value}", f"{KERNEL[name]}")


def _kernel_settings(setup: NodeSetup) -> Iterator[tuple[str, str, str]]:
    """Yields the place, the name and the value of each numeric kernel setting that can be seen in a file or command."""
    texts = [(f"files.{path}", file.content) for path, file in setup.files.items() if "sysctl" in path]
    texts += [(kind, command) for kind in ("commands", "post_commands") for command in getattr(setup, kind)]
    for place, text in texts:
        for line in text.splitlines() if isinstance(text, str) else []:
            if not line.lstrip().startswith(("#", ";")):
                for name, value in re.findall(r"\b((?:kernel|vm)[./]\w+)\s*=\s*(-?\d{1,9})", line):
                    yield place, name.replace("/", "."), value
