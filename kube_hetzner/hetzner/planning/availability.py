"""Checks that Hetzner can supply the server types, images and load balancer types that the settings name.

For nodes that exist it only warns, because a retired type must not block every other change.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...errors import Caution, Problem
from ...settings import model
from ...settings.pools import Pool
from ..api.catalogue import Catalogue, is_still_offered
from ..api.labels import CLUSTER_LABEL
from ..api.rest import HetznerApi
from .inventory import Server
from .plan import Plan

GATEWAY_TYPE = "network.gateway_server_type"


def check_server_types(plan: Plan, catalogue: Catalogue) -> Iterator[Problem]:
    ordered = {(order.pool.name, order.location) for order in plan.orders}
    for pool in plan.pools:
        wanted, path = plan.server_type(pool), f"{pool.path}.server_type"
        if not pool.max_servers and wanted not in catalogue.offers:
            yield Problem(path, catalogue.not_sold_message(wanted, pool.location(0)))
        for location in pool.spread(pool.max_servers):
            is_new_group = bool(pool.autoscale) and not (plan.existing and wanted in catalogue.offers)
            if is_new_group or (pool.name, location) in ordered:
                yield from _check_order(catalogue, path, wanted, location)
            elif not catalogue.is_sold(wanted, location):
                message = catalogue.not_sold_message(wanted, location)
                yield Caution(path, f"its nodes keep running, but none can be added or replaced. {message}")
            elif pool.autoscale and not catalogue.is_in_stock(wanted, location):
                yield Caution(path, f"the pool may be unable to grow. {catalogue.sold_out_message(wanted, location)}")
    for pool, server in plan.resizes:
        remedy = f"Raise {pool.path}.generation as well: a new server then takes over the cluster, at a new address."
        yield from _check_resize(catalogue, f"{pool.path}.server_type", plan.server_type(pool), server, remedy)


def check_gateway_type(plan: Plan, catalogue: Catalogue) -> Iterator[Problem]:
    gateway, location, wanted = plan.gateway, plan.gateway_location, plan.gateway_type
    if not plan.orders_a_gateway:
        if gateway and plan.settings.network.gateway_server_type not in (None, gateway.server_type):
            remedy = "Delete it in the Hetzner Console, and run `pulumi up --refresh`."
            yield from _check_resize(catalogue, GATEWAY_TYPE, wanted, gateway, remedy)
    elif gateway and catalogue.is_sold(wanted, location) and not catalogue.is_in_stock(wanted, location):
        loss = "A rebuild deletes the gateway before it orders the next, which needs its address."
        yield Problem(GATEWAY_TYPE, f"{loss} {catalogue.sold_out_message(wanted, location)}")
    else:
        yield from _check_order(catalogue, GATEWAY_TYPE, wanted, location)


def check_balancer_types(plan: Plan, in_use: Mapping[str, str]) -> Iterator[Problem]:
    """Refuses a type that is not sold. `in_use` has each existing load balancer's type, under `api` or `ingress`."""
    sold = [kind["name"] for kind in plan.inventory.balancer_types if is_still_offered(kind)]
    fronts: dict[str, model.Api | model.Ingress] = {"api": plan.settings.api, "ingress": plan.settings.ingress}
    for name, front in fronts.items():
        if sold and front.load_balancer and (wanted := front.load_balancer_type) not in sold:
            path, message = f"{name}.load_balancer_type", f"Hetzner sells no {wanted}. Use one of: {', '.join(sold)}."
            if in_use.get(name) == wanted:
                yield Caution(path, f"the load balancer keeps running, but could not be made again. {message}")
            else:
                yield Problem(path, message)


def read_images(api: HetznerApi, plan: Plan) -> list[dict[str, Any]]:
    """Returns Hetzner's images and the images that the settings name by id, if a server may be ordered."""
    wanted = {plan.image(pool) for pool in plan.ordering_pools}
    systems = api.all("images", type="system", include_deprecated="true") if wanted else []
    numbered = [api.call("GET", f"images/{image}") for image in sorted(wanted) if image.isdigit()]
    return [*systems, *(reply["image"] for reply in numbered if reply)]


def check_images(plan: Plan, catalogue: Catalogue, images: Sequence[Mapping[str, Any]]) -> Iterator[Problem]:
    systems = [image for image in images if image["type"] == "system"]
    for pool in plan.ordering_pools:
        if not (offer := catalogue.offers.get(plan.server_type(pool))):
            continue
        wanted, path = plan.image(pool), "image" if pool.image == plan.settings.image else f"{pool.path}.image"
        suitable = [image for image in systems if image["architecture"] == offer.architecture]
        if wanted.isdigit():
            found = next((image for image in images if image["id"] == int(wanted)), None)
        else:
            found = next((image for image in suitable if image["name"] == wanted), None)
        offered = filter(is_still_offered, suitable)
        current = [image["name"] for image in offered if image["os_flavor"] in ("ubuntu", "debian")]
        fix = f"Use one of: {', '.join(sorted(current))}."
        if not found or found["architecture"] != offer.architecture:
            yield Problem(path, f"this project has no image {wanted} for {offer.architecture} servers. {fix}")
        elif not is_still_offered(found) and pool.autoscale and plan.existing:
            yield Caution(path, f"Hetzner has retired {wanted}, so the pool {pool.name} cannot grow. {fix}")
        elif not is_still_offered(found):
            yield Problem(path, f"Hetzner has retired {wanted}. {fix}")


def check_without_state(
    api: HetznerApi, cluster: str, pools: Sequence[Pool], *, locations_are_valid: bool
) -> Iterator[Problem]:
    """Checks the server types as far as it can with no state. Without `locations_are_valid`, any location will do."""
    catalogue = Catalogue.from_api(api.all("server_types"), None)
    running = {
        server["server_type"]["name"]
        for server in api.all("servers", CLUSTER_LABEL)
        if server["labels"][CLUSTER_LABEL] == cluster
    }
    for pool in pools:
        if (wanted := pool.server_type) is None or wanted in running:
            continue
        if wanted not in catalogue.offers or (
            pool.max_servers and (locations_are_valid or not catalogue.offers[wanted].locations)
        ):
            for location in dict.fromkeys(pool.locations[: max(pool.max_servers, 1)]):
                if not catalogue.is_sold(wanted, location):
                    yield Problem(f"{pool.path}.server_type", catalogue.not_sold_message(wanted, location))


def _check_order(catalogue: Catalogue, path: str, wanted: str, location: str) -> Iterator[Problem]:
    """Refuses a type that is not sold. A sold-out type is only a warning, as Hetzner's stock is only a hint."""
    if not catalogue.is_sold(wanted, location):
        yield Problem(path, catalogue.not_sold_message(wanted, location))
    elif not catalogue.is_in_stock(wanted, location):
        yield Caution(path, f"the order will probably be refused. {catalogue.sold_out_message(wanted, location)}")


def _check_resize(catalogue: Catalogue, path: str, wanted: str, server: Server, remedy: str) -> Iterator[Problem]:
    """Refuses a resize that Hetzner would refuse only after the provider has powered the server off."""
    old, new = catalogue.offers.get(server.server_type), catalogue.offers.get(wanted)
    if not (new and catalogue.is_sold(wanted, server.location)):
        yield Problem(path, catalogue.not_sold_message(wanted, server.location))
    elif old and new.architecture != old.architecture:
        yield Problem(path, f"{wanted} is another architecture, so {server.name} cannot be resized to it. {remedy}")
    elif new.disk < server.primary_disk_size:
        yield Problem(path, f"{wanted} has a smaller disk, so {server.name} cannot be resized to it. {remedy}")
    elif not catalogue.is_in_stock(wanted, server.location):
        yield Problem(
            path, f"{server.name} cannot be resized now. {catalogue.sold_out_message(wanted, server.location)}"
        )
