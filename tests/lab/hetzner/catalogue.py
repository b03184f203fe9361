"""What is on sale. Sizes and prices are made up."""

LONG_AGO = "2025-01-01T00:00:00+00:00"
ZONES = {"fsn1": "eu-central", "nbg1": "eu-central", "hel1": "eu-central"}
ZONES |= {"ash": "us-east", "hil": "us-west", "sin": "ap-southeast"}
_EUROPE, _AMERICA = ["fsn1", "nbg1", "hel1"], ["ash", "hil"]
_FAMILIES = [
    ("cx23 cx33 cx43 cx53 cx22", _EUROPE),
    ("cpx12 cpx22 cpx32 cpx42 cpx52 cpx62", [*_EUROPE, "sin"]),
    ("cpx11 cpx21 cpx31 cpx41 cpx51", _AMERICA),
    ("cax11 cax21 cax31 cax41", _EUROPE),
    ("ccx13 ccx23 ccx33 ccx43 ccx53 ccx63", list(ZONES)),
]
RETIRED = {"cx22", "ubuntu-20.04", "debian-11"}
RETIRED_LONG_AGO = {"announced": LONG_AGO, "unavailable_after": LONG_AGO}
DEPRECATED = {"announced": LONG_AGO, "unavailable_after": "2099-01-01T00:00:00+00:00"}

LOCATIONS = [
    {"id": number, "name": name, "description": name, "network_zone": zone}
    | {"city": name, "country": "ZZ", "latitude": 0, "longitude": 0}
    for number, (name, zone) in enumerate(ZONES.items(), 1)
]


def _prices(monthly, locations):
    def price(net):
        return {"net": f"{net:.4f}", "gross": f"{net * 1.19:.4f}"}

    amounts = {"price_monthly": price(monthly), "price_hourly": price(monthly / 624), "price_per_tb_traffic": price(1)}
    return [{"location": location, "included_traffic": 2**40, **amounts} for location in locations]


def _server_type(number, name, locations):
    size = 0 if name in ("cpx11", "cpx12") else max(int(name[-2]), 2) - 1
    markup = {"cax": 1.25, "cpx": 1.75, "ccx": 3}.get(name[:3], 1)
    deprecation = RETIRED_LONG_AGO if name in RETIRED else None
    return {
        "id": number,
        "name": name,
        "description": name.upper(),
        "category": "regular_purpose",
        "architecture": "arm" if name.startswith("cax") else "x86",
        "cores": 2**size,
        "cpu_type": "dedicated" if name.startswith("ccx") else "shared",
        "memory": 2 * 2**size,
        "disk": 20 * 2**size,
        "storage_type": "local",
        "deprecated": name in RETIRED,
        "deprecation": deprecation,
        "prices": _prices(2 * 2**size * markup, locations),
        "locations": [
            {"id": place["id"], "name": place["name"], "deprecation": deprecation}
            | {"available": name not in RETIRED, "recommended": False}
            for place in LOCATIONS
            if place["name"] in locations
        ],
    }


def _image(number, name, architecture):
    flavor, version = name.split("-")
    return dict.fromkeys(["bound_to", "created_from", "deleted", "image_size"]) | {
        "id": number,
        "name": name,
        "description": name,
        "architecture": architecture,
        "os_flavor": flavor,
        "os_version": version,
        "type": "system",
        "deprecation": RETIRED_LONG_AGO if name in RETIRED else None,
        "status": "available",
        "created": LONG_AGO,
        "disk_size": 5,
        "labels": {},
        "protection": {"delete": False},
    }


_TYPES = [(name, locations) for names, locations in _FAMILIES for name in names.split()]
_SYSTEMS = ("ubuntu-22.04", "ubuntu-24.04", "debian-12", "debian-13", "ubuntu-26.04", "ubuntu-20.04", "debian-11")
_IMAGES = [(name, architecture) for name in _SYSTEMS for architecture in ("x86", "arm")]
CATALOGUE = {
    "locations": LOCATIONS,
    "server_types": [_server_type(number, *offer) for number, offer in enumerate(_TYPES, 100)],
    "images": [_image(number, *image) for number, image in enumerate(_IMAGES, 1000)],
    "load_balancer_types": [
        {"id": number, "name": name, "description": name.upper(), "deprecation": None, "prices": _prices(price, ZONES)}
        | {"max_targets": targets, "max_services": services, "max_connections": 10000, "max_assigned_certificates": 10}
        for number, (name, targets, services, price) in enumerate(
            [("lb11", 25, 5, 5), ("lb21", 75, 15, 16), ("lb31", 150, 30, 33)], 1
        )
    ],
}


def is_retired(item):
    return item["deprecation"] == RETIRED_LONG_AGO


def pricing():
    flat = {"net": "1.0000", "gross": "1.1900"}

    def listed(kind):
        return [{field: each[field] for field in ("id", "name", "prices")} for each in CATALOGUE[kind]]

    return {
        "currency": "EUR",
        "vat_rate": "19.00",
        "server_types": listed("server_types"),
        "load_balancer_types": listed("load_balancer_types"),
        "primary_ips": [{"type": "ipv4", "prices": _prices(0.5, ZONES)}, {"type": "ipv6", "prices": _prices(0, ZONES)}],
        "floating_ips": [{"type": "ipv4", "prices": _prices(3, ZONES)}, {"type": "ipv6", "prices": _prices(1, ZONES)}],
        "floating_ip": {"price_monthly": flat},
        "image": {"price_per_gb_month": flat},
        "volume": {"price_per_gb_month": flat},
        "server_backup": {"percentage": "20.00"},
    }
