"""A load balancer: HAProxy from the servers' image, in a network namespace of its own.

Hetzner does not say how its own treats a target that comes or goes, so this one is harsh. A new target gets connections
until its first check, a connection that fails is not tried on another target, and those of a removed target are cut.
A target that fails its check gets no new connections, and keeps those that are open.
"""

import csv
import socket
import subprocess
import time

from ..places import STATE
from .shell import from_image
from .wiring import Socket

MAX_TARGETS = 25  # More containers than the lab can run.


class Balancer:
    def __init__(self, balancer, tools):
        self._image, self._socket = tools["image"], Socket(f"balancer-{balancer['id']}", balancer)
        self._control = STATE / f"{self._socket.namespace}.sock"
        self._services, self._processes = [], []
        self._slots = {}  # The number of each target's place in HAProxy, by its address.
        self._servers = {}  # The id of each target's server, or else its address, by its address.

    def follow(self, balancer, networks, servers):
        self._socket.plug(balancer["private_net"], networks)
        self._servers = dict(_addresses(balancer, servers))
        wanted = self._servers.keys()
        for address in self._slots.keys() - wanted:
            self._tell(self._slots.pop(address), "set server {} state maint", "shutdown sessions server {}")
        for address in sorted(wanted - self._slots.keys()):
            self._slots[address] = slot = min(set(range(MAX_TARGETS)) - set(self._slots.values()))
            self._tell(slot, f"set server {{}} addr {address}", "set server {} state ready")
        if balancer["services"] != self._services:
            self._reload(balancer["services"])

    def health(self):
        """What the API reports of each target, by its server's id and then by the service's port."""
        lines = self._ask("show stat").removeprefix("# ").splitlines() if self._services else []
        is_up = {(row["pxname"], row["svname"]): row["status"].startswith("UP") for row in csv.DictReader(lines)}
        ports = [service["listen_port"] for service in self._services]
        return {
            self._servers[address]: {
                port: "healthy" if is_up[f"port-{port}", f"target-{slot}"] else "unhealthy" for port in ports
            }
            for address, slot in self._slots.items()
        }

    def remove(self):
        for process in self._processes:
            process.kill()
            process.wait()
        self._socket.remove()

    def _tell(self, slot, *commands):
        """Changes a target in every service of the running HAProxy, which keeps what it knows of the others."""
        for service in self._services:
            server = f"port-{service['listen_port']}/target-{slot}"
            self._ask(";".join(command.format(server) for command in commands))

    def _ask(self, command):
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self._control))
            control.sendall(f"{command}\n".encode())
            return control.makefile().read()

    def _reload(self, services):
        """The new process takes the listening sockets over, and the old one finishes its connections."""
        file = self._control.with_suffix(".cfg")
        file.write_text(haproxy_config(services, self._slots, self._control))
        takeover = ["-x", self._control, "-sf", str(self._processes[-1].pid)] if self._processes else []
        haproxy = [*from_image(self._image, "usr/sbin/haproxy"), "-f", file, *takeover]
        process = subprocess.Popen(["ip", "netns", "exec", self._socket.namespace, *haproxy])
        self._services, self._processes = services, [*self._processes, process]
        while not self._is_answered_by(process):
            assert process.poll() is None, f"HAProxy refused {file}"
            time.sleep(0.02)

    def _is_answered_by(self, process):
        try:
            return f"Pid: {process.pid}\n" in self._ask("show info")
        except OSError:
            return False


def haproxy_config(services, slots, control):
    lines = ["global", "nbthread 1", "maxconn 500", "max-spread-checks 1"]
    lines += [f"stats socket {control} level admin expose-fd listeners"]
    lines += ["defaults", "mode tcp", "retries 0", "timeout connect 3s", "timeout client 1h", "timeout server 1h"]
    addresses = {slot: address for address, slot in slots.items()}
    for service in services:
        check, port = service["health_check"], service["destination_port"]
        lines += [f"listen port-{service['listen_port']}", f"bind :{service['listen_port']}"]
        options = (
            f"check port {check['port']} inter {check['interval']}s fall {check['retries']} rise {check['retries']}"
        )
        if check["protocol"] == "http":
            http = check["http"]
            lines += [
                f"option httpchk GET {http['path']}",
                f"http-check expect status {','.join(http['status_codes'])}",
            ]
            options += " check-ssl verify none" if http.get("tls") else ""
        options += " send-proxy check-send-proxy" if service["proxyprotocol"] else ""
        lines += [f"default-server {options}"]
        for slot in range(MAX_TARGETS):
            place = f"{addresses[slot]}:{port}" if slot in addresses else f"127.0.0.1:{port} disabled"
            lines += [f"server target-{slot} {place}"]
    return "\n".join(lines) + "\n"


def _addresses(balancer, servers):
    networks = {attachment["network"] for attachment in balancer["private_net"]}
    for target in (each for listed in balancer["targets"] for each in listed.get("targets", [listed])):
        if target["type"] == "ip":
            yield target["ip"]["ip"], target["ip"]["ip"]
            continue
        server = servers[target["server"]["id"]]
        if target["use_private_ip"]:
            yield from ((each["ip"], server["id"]) for each in server["private_net"] if each["network"] in networks)
        else:
            yield server["public_net"]["ipv4"]["ip"], server["id"]
