from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from kube_hetzner import HetznerAddons, K3sBootstrap

config = pulumi.Config()
# A user with sudo, and a key with a passphrase. Without a key, the SSH agent is asked.
login = {"user": "deploy", "private_key": config.require_secret("key"), "passphrase": config.get_secret("passphrase")}

# Each host has an address, a private_address and a host_key, and may have a port, a bastion, labels and taints.
control_planes = {name: {**login, **host} for name, host in config.require_object("controlPlanes").items()}
settings: dict[str, Any] = {"control_planes": control_planes, "workers": config.get_object("workers")}
cluster = K3sBootstrap("own", settings | (config.get_object("settings") or {}))
cluster.export()
k8s.core.v1.Namespace("app", metadata={"name": "app"}, opts=cluster.resource_options)

# For Hetzner servers, with cloud_provider: external in the settings.
if addons := config.get_object("addons"):
    pulumi.export("addons_ready", HetznerAddons("own", cluster, addons).ready)
