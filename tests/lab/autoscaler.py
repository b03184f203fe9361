"""One scale-up, as the upstream autoscaler's Hetzner provider makes it from its pod's arguments and environment."""

import base64
import json
import secrets

from .client import Project


def scale_up(container, read_secret, pool):
    """Orders a server for the pool's first group, and returns its name."""
    env = {}
    for variable in container["env"]:
        source = variable.get("valueFrom", {}).get("secretKeyRef")
        env[variable["name"]] = read_secret(source["name"], source["key"]) if source else variable.get("value")
    groups = (flag.split(":") for flag in container["command"] if flag.startswith("--nodes="))
    _, _, server_type, location, group = next(parts for parts in groups if f"-{pool}-" in parts[-1])
    config = json.loads(base64.b64decode(env["HCLOUD_CLUSTER_CONFIG"]))
    name = f"{group}-{secrets.randbits(63):x}"
    Project(env["HCLOUD_TOKEN"]).call(
        "POST",
        "servers",
        name=name,
        server_type=server_type,
        location=location,
        image=config["imagesForArch"]["amd64"],
        user_data=config["nodeConfigs"][group]["cloudInit"],
        labels={"hcloud/node-group": group},
        ssh_keys=[env["HCLOUD_SSH_KEY"]],
        networks=[int(env["HCLOUD_NETWORK"])],
        firewalls=[{"firewall": int(number)} for number in filter(None, [env.get("HCLOUD_FIREWALL")])],
        public_net={f"enable_ipv{n}": env[f"HCLOUD_PUBLIC_IPV{n}"] == "true" for n in (4, 6)},
    )
    return name
