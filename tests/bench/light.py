"""Light workers: an SSH server that takes as long as each step would, and one kubelet for them all.

Ninety containers would measure the machine. What the steps do on a worker is for the scenarios to show.
"""

import contextlib
import io
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import paramiko
import yaml

from kube_hetzner.common import keys
from tests.archives import files_in
from tests.lab import client
from tests.lab.k3s.base import now
from tests.lab.k3s.kube import UNINITIALIZED, Kube
from tests.lab.places import STATE
from tests.lab.world.shell import enter_namespace, ip

from .floor import DELAYS

LEASE_SECONDS = 20
HEALTHY = "service active\nboot 1\nzone +0000\njoined\n"
for chatty in ("paramiko", "urllib3"):
    logging.getLogger(chatty).setLevel(logging.CRITICAL)


def in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


class Session(paramiko.ServerInterface):
    def __init__(self):
        self.command, self.has_command = None, threading.Event()

    def get_allowed_auths(self, username):
        return "publickey"

    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        self.command = command.decode()
        self.has_command.set()
        return True


class LightWorkers:
    def __init__(self, project):
        self._project, self._listeners, self._nodes, self._due = project, [], {}, {}
        self._own_key, self._stopped = keys.new_ssh_key(), threading.Event()
        self._connect = threading.Lock()
        self._api, self._downloaded, self._versions = None, {}, {}
        self.connections, self.frozen = [], set()  # A frozen worker takes a connection, and says nothing more.

    @contextlib.contextmanager
    def running(self):
        in_background(self._follow_the_cloud)
        in_background(self._be_their_kubelet)
        try:
            yield self
        finally:
            self._stopped.set()
            for namespace, address, listener in self._listeners:
                listener.shutdown(socket.SHUT_RDWR)
                listener.close()
                ip(namespace, f"address delete {address}/32 dev lo")

    def _follow_the_cloud(self):
        booted_at, listening = {}, set()
        while not self._stopped.wait(0.5):
            for name, server in client.light_servers().items():
                booted_at.setdefault(name, time.monotonic() + DELAYS["create_server"] + DELAYS["boot"])
                private = [(f"network-{net['network']}", net["ip"]) for net in server["private_net"]]
                for place in {(None, server["address"]), *private} - listening:
                    listening.add(place)
                    in_background(self._listen, name, server, booted_at[name], *place)

    def _listen(self, name, server, booted_at, namespace, address):
        time.sleep(max(booted_at - time.monotonic(), 0))
        first_key = yaml.safe_load(server["user_data"])["ssh_keys"]["ecdsa_private"]
        host_keys = [
            paramiko.ECDSAKey.from_private_key(io.StringIO(first_key)),
            paramiko.Ed25519Key.from_private_key(io.StringIO(self._own_key)),
        ]
        ip(namespace, "link set lo up", f"address replace {address}/32 dev lo")
        with ThreadPoolExecutor(initializer=namespace and enter_namespace, initargs=[namespace]) as there:
            listener = there.submit(socket.create_server, (address, 22)).result()
        self._listeners.append((namespace, address, listener))
        with contextlib.suppress(OSError):
            while True:
                in_background(self._serve, name, listener.accept()[0], host_keys)

    def _serve(self, name, connection, host_keys):
        if name in self.frozen:
            self._stopped.wait()
            return
        transport, session = paramiko.Transport(connection), Session()
        for key in host_keys:
            transport.add_server_key(key)
        with contextlib.suppress(OSError, EOFError, paramiko.SSHException):  # Somebody only looks for an open port.
            transport.start_server(server=session)
            self.connections.append(name)
            channel = transport.accept()
            session.has_command.wait()
            files = files_in(channel.makefile().read())
            time.sleep(DELAYS["ssh_connection"])
            channel.sendall(self._run(session.command.split()[-1], name, files))
            channel.send_exit_status(0)
            channel.close()

    def _run(self, step, name, files):
        """Returns what the step would print."""
        if step == "inspect":
            return HEALTHY
        if "version" in files and self._downloaded.get(name) != files["version"]:
            time.sleep(DELAYS["download"])
            self._downloaded[name] = files["version"]
        if step in ("join", "roll") and self._versions.get(name) != files["version"]:
            time.sleep(DELAYS["agent_start"])
            self._versions[name] = files["version"]
            if step == "join":
                annotations = {f"kube-hetzner/{key}": files[key].strip() for key in ("ssh", "revision")}
                self._register(yaml.safe_load(files["node.yaml"]), annotations)
            version = {"nodeInfo": {"kubeletVersion": files["version"]}}
            self._kube().patch(f"/api/v1/nodes/{name}/status", {"status": version})
        return keys.ssh_public_key(self._own_key) if step == "prepare" else ""

    def _kube(self):
        with self._connect:
            if not self._api:
                tls = STATE / f"server-{self._project.server('control-plane-0')['id']}/lib/rancher/k3s/server/tls"
                address = self._project.all("load_balancers")[0]["public_net"]["ipv4"]["ip"]
                self._api = Kube(f"https://{address}:6443", tls / "server-ca.crt", identity=tls / "client-admin.crt")
        return self._api

    def _register(self, config, annotations):
        name, resources = config["node-name"], {"cpu": "4", "memory": "8Gi", "pods": "110"}
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
        node = {
            "metadata": {"name": name, "labels": labels | dict(label.split("=") for label in config["node-label"])},
            "spec": {"taints": [{"key": UNINITIALIZED, "value": "true", "effect": "NoSchedule"}]},
            "status": {"capacity": resources, "addresses": [{"type": "InternalIP", "address": config["node-ip"]}]},
        }
        node["metadata"]["annotations"] = annotations
        node["status"]["conditions"] = [{"type": "Ready", "status": "True", "lastHeartbeatTime": now()}]
        while name not in self._nodes:
            try:
                self._kube().call("POST", "/api/v1/nodes", node, allow=[409])
                self._nodes[name] = time.monotonic()
            except OSError:
                time.sleep(0.2)

    def _be_their_kubelet(self):
        while not self._stopped.wait(1):
            with contextlib.suppress(OSError):
                if self._nodes:
                    self._renew_leases()
                    self._start_pods()

    def _renew_leases(self):
        for name, last in list(self._nodes.items()):
            if time.monotonic() - last > LEASE_SECONDS and name not in self.frozen:
                lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": name}}
                lease["spec"] = {"holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": now()}
                self._kube().apply("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases", lease)
                self._nodes[name] = time.monotonic()

    def _start_pods(self):
        for pod in self._kube().items(
            "/api/v1/pods?fieldSelector=status.phase=Pending,spec.nodeName!=&resourceVersion=0"
        ):
            meta = pod["metadata"]
            due = self._due.setdefault(meta["uid"], time.monotonic() + DELAYS["pod_start"])
            if pod["spec"]["nodeName"] in self._nodes and due <= time.monotonic():
                ready = [{"type": "Ready", "status": "True", "lastTransitionTime": now()}]
                path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}/status"
                self._kube().patch(path, {"status": {"phase": "Running", "conditions": ready}})
