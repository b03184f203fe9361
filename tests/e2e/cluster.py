"""A cluster's stack, and ways to look at what it made."""

import base64
import contextlib
import json
import logging
import socket
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

from tests.lab import autoscaler, client, web_app
from tests.lab.places import OPERATOR
from tests.lab.stack import Stack
from tests.lab.waiting import eventually

PROGRAMS = Path(__file__).with_name("programs")
PROGRAM = PROGRAMS / "with_namespace.py"


class Cluster(Stack):
    @classmethod
    def named(cls, name, *, like="dev", program=PROGRAM, project="kube-hetzner", env=None, real_pods=False, **settings):
        token = client.new_project(real_pods=real_pods)
        cluster = cls.of_checkout(name, like=like, program=program, project=project, HCLOUD_TOKEN=token, **env or {})
        cluster.project = client.Project(token)
        cluster.edit(**settings)
        return cluster

    def kubectl(self, *arguments, **options):
        return self.run("kubectl", "--request-timeout=20s", *arguments, **options)

    def get(self, *arguments):
        found = json.loads(self.kubectl("get", "--output=json", *arguments))
        return found.get("items", found)

    def apply(self, *objects):
        self.kubectl("apply", "--filename=-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))

    def nodes(self):
        """The static Nodes by POOL-INDEX."""
        nodes = self.get("nodes", "--selector=!kube-hetzner/autoscaled")
        by_key = {node["metadata"]["labels"]["kube-hetzner/node"]: node for node in nodes}
        assert len(by_key) == len(nodes)
        return by_key

    def deploy(self, name, **options):
        """The web app. Returns its pods."""
        self.apply(*web_app.objects(name, **options))
        return self.ready_pods(name)

    def ready_pods(self, name):
        self.run("kubectl", "rollout", "status", f"deployment/{name}", "--timeout=300s")
        pods = self.get("pods", f"--selector=app={name}")
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def in_pod(self, pod, script):
        return self.run("kubectl", "exec", pod["metadata"]["name"], "--", "sh", "-ec", script).strip()

    def change(self, *flags, fails=False, **settings):
        """An edit and one `up`. As nothing kills this `up`, Pulumi need write the state only at its end."""
        self.edit(**settings)
        with patch.dict(self.env, PULUMI_SKIP_CHECKPOINTS="true"):
            return self.up("--skip-preview", *flags, fails=fails)

    def preview(self, *, fails=False, **settings):
        """Of an edit, which is then taken back."""
        before = self.file.read_text()
        self.edit(**settings)
        try:
            return self.pulumi("preview", fails=fails)
        finally:
            self.file.write_text(before)

    def discard(self):
        """Ends the cluster's faults, and deletes all that runs, without Pulumi."""
        client.heal(self.name)
        self.project.discard()

    def servers(self):
        return {server["name"] for server in self.project.all("servers")}

    def name_of(self, key):
        return self.outputs()["nodes"][key]["name"]

    def replace(self, key, **options):
        return self.change("--replace", self.outputs()["nodes"][key]["urn"], **options)

    def secret(self, name, namespace="kube-system"):
        data = self.get("secret", name, f"--namespace={namespace}")["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def _autoscalers_pod(self):
        [deployment] = self.get(
            "deployments", "--namespace=kube-system", "--selector=app.kubernetes.io/instance=cluster-autoscaler"
        )
        return deployment["spec"]["template"]["spec"]

    def scale_down(self, name):
        """Does what the autoscaler would with a node that it no longer needs."""
        autoscaler.scale_down(self._autoscalers_pod(), self.secret, self.kubectl, name)

    def scale_up(self, pool, **pending_pod):
        """Does what the autoscaler would for a pending pod, and waits for the new node."""
        name = autoscaler.scale_up(self._autoscalers_pod(), self.secret, pool, **pending_pod)

        def has_joined():
            node = self.get("node", name)
            is_dressed = "kube-hetzner/taints" in node["metadata"].get("annotations", {})
            # Kubernetes takes its own taint off some seconds after a node is Ready.
            is_open = not any(key == "node.kubernetes.io/not-ready" for key, _, _ in taints(node))
            return is_ready(node) and is_dressed and is_open and "providerID" in node["spec"]

        try:
            eventually(has_joined, seconds=90)
        finally:
            logging.info(self.on(name, "journalctl --unit kube-hetzner-join --output cat --lines 30"))
        return name

    def releases(self):
        return {each["name"]: each["status"] for each in json.loads(self.run("helm", "list", "-A", "-o", "json"))}

    def on(self, node, script):
        result = self.project.console(node, script, capture_output=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    def k3s_processes(self, *nodes):
        """They change when k3s restarts."""
        return [
            self.on(node, "systemctl show --property MainPID k3s k3s-agent") for node in nodes or sorted(self.servers())
        ]

    def versions(self):
        return {key: node["status"]["nodeInfo"]["kubeletVersion"] for key, node in self.nodes().items()}

    def uids(self):
        """Of Kubernetes objects that Pulumi made. They change when these are replaced."""
        things = ["namespace/app", "secret/hcloud", "deployment/hcloud-cloud-controller-manager"]
        return [thing["metadata"]["uid"] for thing in self.get("--namespace=kube-system", *things)]

    def etcd(self, node, command):
        address = self.project.server(node)["private_net"][0]["ip"]
        return self.on(node, f"/opt/lab/bin/etcdctl --endpoints http://{address}:2379 {command}")

    def etcd_members(self, node="control-plane-0"):
        members = json.loads(self.etcd(node, "member list -w json"))["members"]
        assert not any(member.get("isLearner") for member in members)
        return sorted(member["name"].rpartition("-")[0] for member in members)

    def ssh(self, address, key, *options, command="true"):
        """Logs in as a person would, trusting only the exported host keys."""
        with tempfile.TemporaryDirectory() as folder:
            for name, text in {"key": key, "known_hosts": self.outputs()["known_hosts"]}.items():
                Path(folder, name).touch(0o600)
                Path(folder, name).write_text(text)
            strict = ["-oStrictHostKeyChecking=yes", "-oUserKnownHostsFile=known_hosts", "-oBatchMode=yes"]
            line = ["ssh", "-F", "none", "-i", "key", "-oIdentitiesOnly=yes", *options, *strict, f"root@{address}"]
            return subprocess.run([*line, command], cwd=folder, text=True, capture_output=True, timeout=30)


def is_ready(thing):
    return any(c["type"] == "Ready" and c["status"] == "True" for c in thing["status"].get("conditions", []))


def taints(node):
    return {(taint["key"], taint.get("value", ""), taint["effect"]) for taint in node["spec"].get("taints", [])}


def open_ports(address, candidates=(22, 80, 443, 2379, 2380, 6443, 8000, 8080, 8443)):
    def answers(port):
        with socket.socket() as probe:
            probe.settimeout(0.3)
            return probe.connect_ex((address, port)) == 0

    return set(filter(answers, candidates))


@contextlib.contextmanager
def web_server():
    """Answers with the request's headers, and its address. Yields its port, and the paths that it was asked for."""
    asked = []

    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Client", self.client_address[0])
            self.end_headers()
            self.wfile.write(json.dumps(dict(self.headers)).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((OPERATOR, 0), Echo) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, asked
        server.shutdown()
