"""Where Hetzner has something else than the stack has recorded, and what bills outside the stack."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .facts import Extra
from .finding import Action, Case, Finding, Repair, notice, problem, quote
from .recorded import Balancer, Holdings, Rule

RESTORE = Repair(Action.REFRESH_AND_UP)
_EVERYBODY = "0.0.0.0/0"


def differences(case: Case) -> Iterator[Finding]:
    if not case.survey.cloud:
        return
    recorded, actual = case.recorded.holdings, case.survey.cloud.holdings
    yield from _of_firewalls(recorded, actual)
    yield from _of_servers(recorded, actual)
    for number, balancer in recorded.balancers.items():
        yield from _of_balancer(balancer, actual.balancers.get(number), case.recorded.is_unfinished)
    for number, holder in recorded.floating_ips.items():
        yield from _of_floating_ip(number, holder, case.recorded.stand_ins.get(number), actual)


def _of_floating_ip(
    number: int, holder: int | None, stand_ins: Sequence[str] | None, actual: Holdings
) -> Iterator[Finding]:
    if number not in actual.floating_ips:
        yield problem(f"The Floating IP with the id {number} has been deleted. A new one has a new address.", RESTORE)
        return
    ids = {server.name: each for each, server in actual.servers.items()}
    holders = stand_ins or [name for name, each in ids.items() if each == holder]
    # Hetzner unassigns the address of a server that is deleted, which is then the problem.
    if holders and ids.keys() >= {*holders} and actual.floating_ips[number] not in map(ids.get, holders):
        yield problem(f"The Floating IP with the id {number} is no longer assigned to {' or '.join(holders)}.", RESTORE)


def has_lost_its_ssh_rule(case: Case) -> bool:
    """Tells whether somebody has changed or deleted the rule for SSH in a firewall of the stack."""
    actual = case.survey.cloud.holdings.firewalls if case.survey.cloud else {}
    recorded = case.recorded.holdings.firewalls
    lost = (rule for number in recorded.keys() & actual for rule in recorded[number].rules - actual[number].rules)
    return any(rule.port == "22" for rule in lost)


def admitted_to(case: Case, port: str) -> list[str] | None:
    """Returns the sources that the stack's firewalls let in to a TCP port, or None if that is everybody."""
    rules = [rule for firewall in case.recorded.holdings.firewalls.values() for rule in firewall.rules]
    sources = {each for rule in rules if rule[:3] == ("in", "tcp", port) for each in rule.addresses}
    return None if _EVERYBODY in sources else sorted(sources)


def _of_firewalls(recorded: Holdings, actual: Holdings) -> Iterator[Finding]:
    for number, firewall in recorded.firewalls.items():
        found = actual.firewalls.get(number)
        if found is None:
            yield problem(f"The firewall {firewall.name} has been deleted.", RESTORE)
            continue
        changes = [f"It has a rule for {_in_words(rule)}." for rule in sorted(found.rules - firewall.rules)]
        changes += [f"It lacks the rule for {_in_words(rule)}." for rule in sorted(firewall.rules - found.rules)]
        if changes:
            text = f"The firewall {firewall.name} has been changed outside Pulumi. {' '.join(changes)}"
            yield problem(f"{text} Put what should stay in firewall.extra_rules. This undoes the rest:", RESTORE)


def _of_servers(recorded: Holdings, actual: Holdings) -> Iterator[Finding]:
    """Finds the servers that differ from the state. A server that is gone is left to the judging of the machines."""
    pairs = [(each, actual.servers[number]) for number, each in recorded.servers.items() if number in actual.servers]
    for server, found in pairs:
        for number in sorted((server.firewalls - found.firewalls) & actual.firewalls.keys()):
            text = f"The firewall {quote(actual.firewalls[number].name)} has been taken off {server.name}."
            yield problem(text, RESTORE)
        if found.server_type != server.server_type:
            text = f"{server.name} is a {found.server_type}, and the stack has recorded a {server.server_type}."
            yield notice(f"{text} Set its pool's server_type, so that a replacement gets the type that you want.")
    # An added firewall may be meant, as when it selects servers by `hcloud_labels`.
    foreign = {number for _, found in pairs for number in found.firewalls} - recorded.firewalls.keys()
    for number in sorted(foreign & actual.firewalls.keys()):
        firewall, names = actual.firewalls[number], [found.name for _, found in pairs if number in found.firewalls]
        rules = "; ".join(map(_in_words, sorted(firewall.rules))) or "nothing"
        text = f"The firewall {quote(firewall.name)} is not the cluster's, and is applied to {', '.join(names)}."
        yield notice(f"{text} It has rules for {rules}.")


def _of_balancer(recorded: Balancer, found: Balancer | None, is_unfinished: bool) -> Iterator[Finding]:
    name = f"The load balancer {recorded.name}"
    if found is None:
        yield problem(f"{name} has been deleted. A new one has a new address.", RESTORE)
        return
    changes = [
        f"Its service on port {port} is {'changed' if port in found.services else 'missing'}."
        for port, service in sorted(recorded.services.items())
        if found.services.get(port) != service
    ]
    changes += [f"It lacks the target {each}." for each in sorted(recorded.targets - found.targets)]
    if not (found.services or is_unfinished):  # A destroy that failed has also taken them out of the state.
        yield problem(f"{name} has no services, so it forwards nothing.", RESTORE)
    elif changes:
        yield problem(f"{name} differs from the stack. {' '.join(changes)}", RESTORE)
    # Pulumi knows each part as a resource of its own, so no `up` takes away a part that it has not made.
    added = [f"a service on port {port}" for port in sorted(found.services.keys() - recorded.services.keys())]
    added += [f"the target {quote(each)}" for each in sorted(found.targets - recorded.targets)]
    if added and not is_unfinished:
        yield problem(f"{name} has {' and '.join(added)}, which the stack lacks. Delete that in the Hetzner Console.")


def _in_words(rule: Rule) -> str:
    port = f" port {rule.port}" if rule.port else ""
    return f"{rule.protocol}{port} {'from' if rule.direction == 'in' else 'to'} {', '.join(rule.addresses)}"


def billing_outside_the_stack(case: Case) -> Iterator[Finding]:
    """Names what bills outside the stack. It offers no deletion, as a resource may hold data or be newly ordered."""
    if not (cloud := case.survey.cloud):
        return

    def priced(extra: Extra) -> str:
        return f"The {extra.kind} {quote(extra.name)} bills {extra.monthly_cost:.2f} {cloud.currency} a month"

    for extra in cloud.extras:
        if extra.is_in_the_state:
            text = f"{priced(extra)}. An `up` that has not ended has ordered it, or has yet to delete it."
            yield problem(text, Repair(Action.UP))
        elif any(node["metadata"]["name"] == extra.name for node in case.survey.nodes or []):
            yield problem(
                f"{priced(extra)}. It is a node of the cluster, and the state lacks it. Import the state that has it, "
                "with `pulumi stack import`. If there is none, drain it and delete it in the Hetzner Console."
            )
        else:
            yield problem(
                f"{priced(extra)}. It has the cluster's label, and the state lacks it, as after a killed `up` or with "
                "an old state. Unless an `up` is running or you have a newer state, delete it in the Hetzner Console."
            )
    if (volumes := case.survey.listed("volumes")) is not None:
        kept = [each for each in volumes if each.get("status", {}).get("phase") != "Released"]
        in_use = {each["spec"].get("csi", {}).get("volumeHandle") for each in kept}
        for extra in (each for each in cloud.detached_volumes if str(each.id) not in in_use):
            yield notice(f"{priced(extra)}, and no claim has it. If its data may go, delete it in the Hetzner Console.")
