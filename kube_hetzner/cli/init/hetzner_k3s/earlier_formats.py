"""Moves the keys that earlier releases of hetzner-k3s had to where its release 2.6 has them."""

from typing import Any

_OF_VERSION_1 = {
    "public_ssh_key_path": "networking.ssh.public_key_path",
    "private_ssh_key_path": "networking.ssh.private_key_path",
    "use_ssh_agent": "networking.ssh.use_agent",
    "ssh_port": "networking.ssh.port",
    "ssh_allowed_networks": "networking.allowed_networks.ssh",
    "api_allowed_networks": "networking.allowed_networks.api",
    "enable_public_net_ipv4": "networking.public_network.ipv4",
    "enable_public_net_ipv6": "networking.public_network.ipv6",
    "enable_encryption": "networking.cni.encryption",
    "private_network_subnet": "networking.private_network.subnet",
    "existing_network": "networking.private_network.existing_network_name",
    "cluster_cidr": "networking.cluster_cidr",
    "service_cidr": "networking.service_cidr",
    "cluster_dns": "networking.cluster_dns",
}
_OF_ANY_POOL = {"post_create_commands": "additional_pre_k3s_commands"}
_ADDONS = {
    key: f"addons.{key}" for key in ("embedded_registry_mirror", "local_path_storage_class", "cluster_autoscaler")
}


def bring_up_to_date(values: dict[str, Any]) -> dict[str, str]:
    """Brings `values` into the newest format. Returns the file's own path for each moved key, for messages."""
    if "networking" not in values and not values.keys().isdisjoint(_OF_VERSION_1):
        _state_the_defaults_of_version_1(values)
    typed = _move(values, _OF_VERSION_1 | _OF_ANY_POOL | _ADDONS, "")
    typed |= _move(values["masters_pool"], _OF_ANY_POOL | {"location": "locations"}, "masters_pool.")
    if isinstance(pools := values.get("worker_node_pools"), list):
        for number, pool in enumerate(pools):
            typed |= _move(pool, _OF_ANY_POOL, f"worker_node_pools[{number}].")
    return typed


def _state_the_defaults_of_version_1(values: dict[str, Any]) -> None:
    masters = values["masters_pool"]
    has_several = isinstance(masters, dict) and str(masters.get("instance_count", 1)) != "1"
    values.setdefault("create_load_balancer_for_the_kubernetes_api", has_several)
    values.setdefault("enable_encryption", False)
    values.setdefault("embedded_registry_mirror", {"enabled": False})


def _move(values: Any, moves: dict[str, str], place: str) -> dict[str, str]:
    """Moves a key to its new place. If that place is taken, the key stays, and is listed as not carried over."""
    typed = {}
    for old, new in moves.items():
        if isinstance(values, dict) and values.get(old) is not None and _put(values, new, values[old]):
            del values[old]
            typed[place + new] = place + old
    return typed


def _put(values: Any, path: str, value: Any) -> bool:
    key, _, rest = path.partition(".")
    if not isinstance(values, dict):
        return False
    if is_free := values.get(key) is None:
        values[key] = {} if rest else value
    return _put(values[key], rest, value) if rest else is_free
