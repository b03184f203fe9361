"""For the unit tests of a program that makes a cluster. They need no token, no network and no Pulumi engine."""

import itertools
from typing import Any

import pulumi

__all__ = ["ClusterMocks", "set_mocks"]

# What the steps print, which the program reads: a host key, the cluster's id, and two certificates in base64.
_PRINTED = {"prepare": "ssh-ed25519 HOSTKEY", "found": "c0ffee", "kubeconfig": "Q0E= Q0VSVA=="}


class ClusterMocks(pulumi.runtime.Mocks):
    """Gives a cluster's resources made-up outputs. Derive from it to give outputs to your own resources.

    Settings are checked as in a preview, but not against Hetzner's catalogue, nor against an earlier `up`.
    """

    def __init__(self) -> None:
        self.resources: list[pulumi.runtime.MockResourceArgs] = []
        """Each resource that the program has registered, with its `typ`, `name` and `inputs`."""
        self._numbers = itertools.count(2)

    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str | None, dict[str, Any]]:
        self.resources.append(args)
        number = next(self._numbers)
        return str(number), {**args.inputs, **_made_up(args, number % 250 + 2)}

    def call(self, args: pulumi.runtime.MockCallArgs) -> tuple[dict[str, Any], list[tuple[str, str]] | None]:
        """Answers nothing, as a cluster calls no provider's function."""
        return {}, []


def set_mocks(mocks: ClusterMocks | None = None, *, project: str = "project", stack: str = "test") -> ClusterMocks:
    """Sets the mocks, and a made-up token so that yours is not read. Call it before the program makes a resource."""
    mocks = mocks or ClusterMocks()
    pulumi.runtime.set_mocks(mocks, project=project, stack=stack, preview=False)
    pulumi.runtime.set_config("hcloud:token", "0" * 64)
    return mocks


def _made_up(args: pulumi.runtime.MockResourceArgs, number: int) -> dict[str, Any]:
    package, kind = args.typ.partition(":")[0], args.typ.rpartition(":")[2]
    public, private = f"203.0.113.{number}", {"ip": f"10.0.0.{number}", "macAddress": "86:00:00:00:00:01"}
    server = {"name": f"{args.name}-0000000", "ipv4Address": public, "ipv6Address": f"2001:db8::{number}"}
    outputs: dict[str, dict[str, Any]] = {
        "hcloud:Server": server | ({"networks": [private]} if "networks" in args.inputs else {}),
        "hcloud:ServerNetwork": private,
        "hcloud:LoadBalancer": {"ipv4": public, "ipv6": f"2001:db8::{number}"},
        "hcloud:LoadBalancerNetwork": {"ip": private["ip"]},
        "hcloud:FloatingIp": {"ipAddress": public},
        "hcloud:PrimaryIp": {"ipAddress": public},
        "command:Command": {"stdout": _PRINTED.get(args.name.rstrip("-0123456789").rpartition("-")[2], "")},
        "kubernetes:Release": {"status": {"revision": 1, "status": "deployed"}},
        "pulumi:Stash": {"output": args.inputs.get("input")},
    }
    if args.inputs.get("type") == "kubernetes.io/service-account-token":
        return {"data": {"token": "dG9rZW4="}}
    return outputs.get(f"{package}:{kind}", {})
