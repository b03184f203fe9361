"""Checks of how the cluster is reached: its load balancers, and the nodes and ports for ingress."""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..model import Ingress, Settings, TargetPorts
from ..pools import Pool
from ..values.kubernetes import API_HEALTH_PORT

BALANCER_LIMITS = {"lb11": (25, 5), "lb21": (75, 15), "lb31": (150, 30)}  # Targets and ports.
NODE_PORTS = {
    22: "SSH",
    2379: "etcd",
    2380: "etcd",
    6443: "the API",
    6444: "k3s's own proxy to the API",
    9189: "the CSI driver's metrics",
    9808: "the CSI driver's health check",
    10250: "the kubelet",
}
ENTRY_POINTS = ("http", "https", "web", "websecure", "traefik", "metrics")


def balancer_types(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses a type without `load_balancer`. A type beside `load_balancer: false` is only kept for later."""
    for path, front in (("api", settings.api), ("ingress", settings.ingress)):
        if front.load_balancer_type != Ingress().load_balancer_type and "load_balancer" not in front.model_fields_set:
            message = f"orders no load balancer by itself. Set {path}.load_balancer to true, or remove the type."
            yield Problem(f"{path}.load_balancer_type", message)
    if settings.ingress.load_balancer_id is not None and not settings.ingress.load_balancer:
        yield Problem("ingress.load_balancer_id", "needs ingress.load_balancer. Set that to true, or remove the id.")


def ingress_nodes(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress, names = settings.ingress, [pool.name for pool in pools]
    unknown = [name for name in ingress.pools or [] if name not in names]
    for name in unknown:
        yield Problem("ingress.pools", f"there is no pool {name!r}. Use some of: {', '.join(names)}.")
    # Without a load balancer, the address is a node's own, so that node must be static.
    nodes = sum(pool.max_nodes if ingress.load_balancer else pool.static_nodes for pool in pools if pool.ingress)
    if not nodes and not unknown and (ingress.load_balancer or settings.addons.traefik.enabled):
        yield Problem(
            "ingress.pools", "no node would take ingress traffic. Name a pool with static nodes, or control-plane."
        )


def balancer_size(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress, kind = settings.ingress, settings.ingress.load_balancer_type
    if not (ingress.load_balancer and kind in BALANCER_LIMITS):
        return
    (targets, services), nodes = BALANCER_LIMITS[kind], sum(pool.max_nodes for pool in pools if pool.ingress)
    if nodes > targets:
        yield Problem(
            "ingress.load_balancer_type",
            f"{kind} takes {targets} targets, but {nodes} nodes take ingress traffic. "
            "Use a larger type, or name fewer pools in ingress.pools.",
        )
    if (ports := 2 + len(ingress.extra_ports)) > services:
        yield Problem("ingress.load_balancer_type", f"{kind} takes {services} ports, not {ports}. Use a larger type.")


def ingress_ports(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    ingress = settings.ingress
    for_a_balancer = {
        "proxy_protocol": ingress.proxy_protocol,
        "target_ports": dict(ingress.target_ports) != dict(TargetPorts()),
        "extra_ports": ingress.extra_ports and not settings.addons.traefik.enabled,
        **{f"extra_ports.{name}.proxy_protocol": extra.proxy_protocol for name, extra in ingress.extra_ports.items()},
    }
    for path, is_set in for_a_balancer.items():
        if is_set and not ingress.load_balancer:
            yield Problem(f"ingress.{path}", "needs a load balancer. Turn ingress.load_balancer on, or remove this.")
    taken = _ports_in_use(settings, pools)
    for name, port in ingress.target_ports:
        if (owner := taken.setdefault(port, name)) != name:
            yield Problem(f"ingress.target_ports.{name}", f"{port} is the port of {owner}. Use another.")
    taken |= {80: "http", 443: "https"}
    for name, extra in ingress.extra_ports.items():
        if name in ENTRY_POINTS:
            yield Problem(f"ingress.extra_ports.{name}", "is a reserved name. Use another.")
        elif (owner := taken.setdefault(extra.port, name)) != name:
            yield Problem(f"ingress.extra_ports.{name}.port", f"{extra.port} is the port of {owner}. Use another.")


def _ports_in_use(settings: Settings, pools: Sequence[Pool]) -> dict[int, str]:
    """Returns what listens on the ingress nodes, by port."""
    hosts = {name: host for pool in pools if pool.ingress for name, host in pool.hosts.items()}
    taken = {host.port: f"SSH on {name}" for name, host in hosts.items()} | NODE_PORTS
    if settings.api.load_balancer and pools[0].ingress:
        taken[API_HEALTH_PORT] = "the API's health check on the control planes"
    if settings.registries.embedded_mirror:
        taken[5001] = "the embedded registry mirror"
    if settings.network.cni == "cilium":
        taken[4240] = "Cilium's health check"
    return taken


def host_ports(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses a port of Traefik's in the range of node ports, where Cilium ignores host ports."""
    if not (settings.network.cni == "cilium" and settings.addons.traefik.enabled):
        return
    ports = {f"target_ports.{name}": port for name, port in settings.ingress.target_ports}
    ports |= {f"extra_ports.{name}.port": extra.port for name, extra in settings.ingress.extra_ports.items()}
    for path, port in ports.items():
        if 30000 <= port <= 32767:
            message = f"Cilium ignores host ports from 30000 to 32767, so Traefik would not answer on {port}."
            yield Problem(f"ingress.{path}", f"{message} Use a port outside that range.")
