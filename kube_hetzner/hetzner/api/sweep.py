"""Removes what would outlive a cluster, or a part of one.

The state holds this file's text, and destroy runs it with any `python3`: use the standard library only.
"""

from __future__ import annotations

import ipaddress
import json
import sys
from typing import Any

from .rest import HetznerApi, names

CCM_LABEL = "hcloud-ccm/service-uid"


def attached(api: HetznerApi, kind: str, network: str) -> list[dict[str, Any]]:
    return [thing for thing in api.all(kind) if any(net["network"] == int(network) for net in thing["private_net"])]


def sweep_groups(api: HetznerApi, selectors: list[str]) -> None:
    """Deletes the autoscaler's servers. They must be gone before the subnet can go."""
    servers = [server for selector in selectors for server in api.all("servers", selector)]
    for reply in [api.call("DELETE", f"servers/{server['id']}") for server in servers]:
        if reply:
            api.await_action(reply["action"])
    if servers:
        print(f"Deleted {names(servers)}")


def claim(api: HetznerApi, owner: str, network: str) -> None:
    """Labels the CCM's balancers as ours. They name no cluster, so only their targets show whose they are."""
    servers = {server["id"] for server in api.all("servers", owner)}
    label, _, value = owner.partition("=")
    for balancer in attached(api, "load_balancers", network):
        targets = {target["server"]["id"] for target in balancer["targets"] if target["type"] == "server"}
        if CCM_LABEL in balancer["labels"] and targets & servers:
            api.call("PUT", f"load_balancers/{balancer['id']}", {"labels": {**balancer["labels"], label: value}})


def has_label(thing: dict[str, Any], owner: str) -> bool:
    label, _, value = owner.partition("=")
    return bool(thing["labels"].get(label) == value)


def sweep_record(api: HetznerApi, owner: str, path: str) -> None:
    """Deletes the DNS record at `path`, unless another owner's has taken its place."""
    if not (found := api.call("GET", path)):
        return
    if not has_label(found["rrset"], owner):
        print(f"The DNS record {found['rrset']['id']} stays, as it is not this cluster's")
    elif reply := api.call("DELETE", path):
        api.await_action(reply["action"])


def release_floating_ip(api: HetznerApi, owner: str, floating_ip: int) -> None:
    """Unassigns a Floating IP of the user's, unless it has moved to a server that is not the cluster's."""
    found = api.call("GET", f"floating_ips/{floating_ip}")
    holder = found and found["floating_ip"]["server"] and api.call("GET", f"servers/{found['floating_ip']['server']}")
    if not holder:
        return
    if has_label(holder["server"], owner):
        api.act(f"floating_ips/{floating_ip}/actions/unassign", {})
    else:
        print(f"{found['floating_ip']['ip']} stays on {holder['server']['name']}, which is not this cluster's server")


def release_service(api: HetznerApi, balancer: int, port: int, network: str) -> None:
    """Deletes a service of a load balancer of the user's, unless another cluster has taken the load balancer."""
    if not (found := (api.call("GET", f"load_balancers/{balancer}") or {}).get("load_balancer")):
        return
    if CCM_LABEL in found["labels"] or int(network) not in [each["network"] for each in found["private_net"]]:
        print(f"The service on port {port} of {found['name']} stays, as that no longer serves this cluster")
    elif port in [each["listen_port"] for each in found["services"]]:
        api.act(f"load_balancers/{balancer}/actions/delete_service", {"listen_port": port})


def sweep(api: HetznerApi, owner: str, network: str, subnet: str | None = None) -> None:
    """Runs once the servers are gone, and before the subnet goes.

    `owner` is the label, with its value, that only this cluster's resources have. With `subnet`, the network is shared.
    """

    def is_in_the_way(thing: dict[str, Any]) -> bool:
        addresses = (net["ip"] for net in thing["private_net"] if net["network"] == int(network))
        return not subnet or any(ipaddress.ip_address(ip) in ipaddress.ip_network(subnet) for ip in addresses)

    if servers := api.all("servers", owner):
        sys.exit(
            f"Nothing was cleaned up, because these servers of the cluster exist: {names(servers)}.\n"
            "If an interrupted `up` left them out of the state, delete them in the Hetzner Console and destroy again."
        )
    ours = api.all("load_balancers", owner)
    others = [balancer for balancer in attached(api, "load_balancers", network) if balancer not in ours]
    of_services = [balancer for balancer in others if CCM_LABEL in balancer["labels"]]
    ours += [] if subnet else of_services
    users = attached(api, "servers", network) + [balancer for balancer in others if balancer not in ours]
    if foreign := list(filter(is_in_the_way, users)):
        what = "subnet" if subnet else "network"
        sys.exit(f"The cluster's {what} stays, because these use it: {names(foreign)}. Detach them and destroy again.")
    if guarded := [balancer for balancer in ours if balancer["protection"]["delete"]]:
        sys.exit(f"These load balancers are protected: {names(guarded)}. Detach or unprotect them and destroy again.")

    # What else has our label by now was made by an `up` that was killed before it could say so.
    kinds = ("firewalls", "placement_groups", "primary_ips", "floating_ips", "ssh_keys", "networks")
    for kind, things in {"load_balancers": ours, **{kind: api.all(kind, owner) for kind in kinds}}.items():
        for thing in things:
            if (kind, thing["id"]) != ("networks", int(network)):
                if action := (api.call("DELETE", f"{kind}/{thing['id']}") or {}).get("action"):
                    api.await_action(action)
                print(f"Deleted {thing['name']}")
    staying = {
        "load balancers of Services stay, as nothing shows them to be this cluster's": of_services if subnet else [],
        "volumes stay, and Hetzner bills them until you delete them": api.all("volumes", owner),
        "volumes of a former cluster, which a restored one may have used, bill too": _ownerless_volumes(api, owner),
    }
    if report := [f"These {why}: {names(things)}" for why, things in staying.items() if things]:
        print(". ".join(report))  # On one line, as Pulumi shows only the last.


def _ownerless_volumes(api: HetznerApi, owner: str) -> list[dict[str, Any]]:
    """Returns the volumes whose cluster has no server left. A volume keeps the label of the cluster that made it."""
    label = owner.partition("=")[0]
    loose = [each for each in api.all("volumes", label) if not (each["server"] or has_label(each, owner))]
    living = {server["labels"][label] for server in api.all("servers", label)} if loose else set()
    return [volume for volume in loose if volume["labels"][label] not in living]


if __name__ == "__main__":
    job = json.load(sys.stdin)
    tasks: dict[str, Any] = {
        task.__name__: task for task in (sweep, sweep_groups, claim, sweep_record, release_floating_ip, release_service)
    }
    try:
        tasks[sys.argv[1]](HetznerApi(job.pop("token"), job.pop("endpoint", None)), **job)
    except OSError as error:
        sys.exit(str(error))
