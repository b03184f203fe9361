"""The most that a run can cost."""

from decimal import ROUND_UP, Decimal

LIMIT_HOURS = 2
# All that the scenarios order, the restored cluster included. At most four servers exist at a time, since a
# new account's eight primary IPs run out before its five servers do.
SERVERS, BALANCERS, VOLUMES, VOLUME_GB = 6, 3, 5, 10
BALANCER_TYPE = "lb11"


def ceiling(pricing, server_type, location):
    """With VAT. As if everything were kept for the whole time limit and a further hour, and the volumes for a month."""

    def hourly(kind, name):
        [entry] = (entry for entry in pricing[kind] if name in (entry.get("name"), entry.get("type")))
        return next(Decimal(each["price_hourly"]["gross"]) for each in entry["prices"] if each["location"] == location)

    servers = SERVERS * (hourly("server_types", server_type) + hourly("primary_ips", "ipv4"))
    balancers = BALANCERS * hourly("load_balancer_types", BALANCER_TYPE)
    volumes = VOLUMES * VOLUME_GB * Decimal(pricing["volume"]["price_per_gb_month"]["gross"])
    return ((servers + balancers) * (LIMIT_HOURS + 1) + volumes).quantize(Decimal("0.01"), ROUND_UP)
