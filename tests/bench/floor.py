"""How long things take that no tool controls, and the time that follows from those alone."""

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


def floor(control_planes):
    """Servers boot at once, and are attached meanwhile. etcd admits one member at a time.

    Workers and the CCM start beside the later control planes, and the last node still has to start its pods.
    """
    d = DELAYS
    first = d["create_server"] + max(d["boot"], d["attach_to_network"]) + d["ssh_connection"] + d["download"]
    api = first + d["server_start"]
    last_control_plane = first + control_planes * d["server_start"]
    return max(last_control_plane, api + d["agent_start"], api + d["pod_start"]) + d["pod_start"]
