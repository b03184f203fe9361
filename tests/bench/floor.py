"""How long things take that no tool controls, and the floors that follow from those alone."""

import math

# Seconds. They are assumptions, of the order that Hetzner and k3s take, and not measurements.
DELAYS = {
    "create_server": 12,
    "boot": 20,  # From the end of creation until sshd answers.
    "attach_to_network": 5,
    "other_action": 1,
    "download": 5,
    "server_start": 15,
    "agent_start": 5,
    "pod_start": 8,  # From scheduling until Ready, with the image's download.
    "ssh_connection": 0.25,  # Eight round trips of about 30 ms.
}


def _server_with_k3s():
    """A server is attached to the network while it boots."""
    d = DELAYS
    return d["create_server"] + max(d["boot"], d["attach_to_network"]) + d["ssh_connection"] + d["download"]


def creation(control_planes):
    """Servers boot at once. etcd admits one member at a time.

    Workers and the CCM start beside the later control planes, and the last node still has to start its pods.
    """
    d = DELAYS
    api = _server_with_k3s() + d["server_start"]
    last_control_plane = _server_with_k3s() + control_planes * d["server_start"]
    return max(last_control_plane, api + d["agent_start"], api + d["pod_start"]) + d["pod_start"]


def new_worker():
    return _server_with_k3s() + DELAYS["agent_start"] + DELAYS["pod_start"]


def replaced_worker():
    """The old server is deleted once the new one runs its pods."""
    return new_worker() + DELAYS["other_action"]


def replaced_control_plane():
    return _server_with_k3s() + DELAYS["server_start"] + DELAYS["pod_start"] + DELAYS["other_action"]


def upgrade(control_planes, workers, max_unavailable):
    """All nodes download at once. Then the control planes restart in turn, and after them the workers."""
    d = DELAYS
    restarts = control_planes * d["server_start"] + math.ceil(workers / max_unavailable) * d["agent_start"]
    return d["ssh_connection"] + d["download"] + restarts


def new_traefik_pods(ingress_nodes):
    """One node at a time is without Traefik."""
    return ingress_nodes * DELAYS["pod_start"]


def destruction():
    """The servers and the load balancer go at once, and then the network."""
    return 2 * DELAYS["other_action"]
