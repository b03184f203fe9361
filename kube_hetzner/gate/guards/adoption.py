"""Refuses a load balancer of the user's that the cluster cannot use, that still serves, or that others would delete."""

from collections.abc import Iterator

from ...errors import Caution, Problem
from ...hetzner.api.labels import OWNER_LABEL
from ...hetzner.api.sweep import CCM_LABEL
from ...hetzner.traffic.adoption import Record, foreign_targets
from ...settings.values.fields import NETWORK_ZONES
from ..facts import Facts
from .protection import LIFT_IT

PATH = "ingress.load_balancer_id"


def check_adoption(facts: Facts) -> Iterator[Problem]:
    balancer, stored, name = facts.lookups.balancer, facts.scope.stored, facts.scope.of_generation(0).name("ingress")
    attachment = None if stored.get("LoadBalancer", name) else stored.get("LoadBalancerNetwork", name)
    adopted = int(attachment.inputs["loadBalancerId"]) if attachment else None
    is_let_go = facts.settings.ingress.load_balancer_id is None or (balancer and int(balancer["id"]) != adopted)
    if attachment and attachment.is_protected and is_let_go:
        fix = f"{LIFT_IT} If it has been deleted or taken by another cluster, add --refresh."
        yield Problem(PATH, f"this would take a protected cluster off its load balancer {adopted}. {fix}")
    if balancer is None:
        return
    if problems := [*_check_owner(balancer, facts)] or [*_check_fit(balancer, facts)]:
        yield from problems
    elif balancer["id"] != adopted:
        yield from _check_takeover(balancer, facts.owner)


def _check_owner(balancer: Record, facts: Facts) -> Iterator[Problem]:
    number, ours = balancer["id"], [each.id for each in facts.scope.stored.of_kind("LoadBalancer")]
    if "name" not in balancer:
        yield Problem(PATH, f"this project has no load balancer {number}. Check the id.")
    elif str(number) in ours or balancer["labels"].get(OWNER_LABEL) == facts.owner:
        yield Problem(
            PATH, f"{balancer['name']} is one that this cluster made, and naming it would delete it. Remove the id."
        )
    elif OWNER_LABEL in balancer["labels"]:
        yield Problem(
            PATH,
            f"{balancer['name']} belongs to another stack, whose destroy would delete it. Take it out of that stack "
            f"with `pulumi state delete`, and then run: hcloud load-balancer remove-label {number} {OWNER_LABEL}",
        )
    elif CCM_LABEL in balancer["labels"]:
        yield Problem(
            PATH,
            f"{balancer['name']} belongs to a Service, whose cloud controller would take it back or delete it. Turn "
            f"its delete protection on first. Then delete that Service, and run: hcloud load-balancer remove-label "
            f"{number} {CCM_LABEL}",
        )


def _check_fit(balancer: Record, facts: Facts) -> Iterator[Problem]:
    name, zone = balancer["name"], NETWORK_ZONES[facts.settings.location]
    if (its_zone := balancer["location"]["network_zone"]) != zone:
        yield Problem(PATH, f"{name} is in {its_zone}, and the cluster in {zone}. Use a load balancer of that zone.")
    if not balancer["public_net"]["enabled"]:
        yield Problem(
            PATH,
            f"{name} has no public interface, and ingress would open it to everyone. "
            "If you do mean that, turn its public interface on first.",
        )
    if (kind := balancer["load_balancer_type"]["name"]) != facts.settings.ingress.load_balancer_type:
        yield Problem("ingress.load_balancer_type", f"{name} is an {kind}, and we never resize it. Set this to {kind}.")


def _check_takeover(balancer: Record, owner: str) -> Iterator[Problem]:
    """A mistyped id must not take the traffic of a load balancer that is in use."""
    name, targets = balancer["name"], foreign_targets(balancer, f"{OWNER_LABEL}={owner}")
    machines = [each for target in targets for each in target.get("targets") or [target]]
    if any(check["status"] == "healthy" for each in machines for check in each.get("health_status") or []):
        yield Problem(
            PATH,
            f"{name} still sends traffic to healthy targets. Check the id. If it is right, stop what answers there "
            "and wait for their health checks to fail, or remove those targets.",
        )
    elif targets or balancer["services"] or balancer["private_net"]:
        ports = ", ".join(str(each["listen_port"]) for each in balancer["services"]) or "none"
        yield Caution(
            "",
            f"This takes over the load balancer {name}. It loses its network, its targets and its services (ports: "
            f"{ports}), and gets the cluster's.",
        )
