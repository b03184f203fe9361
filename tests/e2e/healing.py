"""Ways to look at what healing does."""

import contextlib
import json
import re
import threading
import time
from pathlib import Path

from tests.lab.waiting import eventually

from .cluster import is_ready, taints
from .command import kube_hetzner

MARK = ("node.kubernetes.io/out-of-service", "kube-hetzner", "NoExecute")
SPARED = ("coredns", "hcloud-cloud-controller-manager", "hcloud-csi-controller")
LOOK_UP = "nslookup -type=a -timeout=1 -retry=1 kubernetes.default.svc.cluster.local"
SECONDS_OF_THREE_STEPS = 35


def key_of(cluster, name):
    return next((key for key, node in cluster.outputs()["nodes"].items() if node["name"] == name), None)


def node_of(cluster, key):
    return cluster.get("node", cluster.name_of(key))


def is_marked(cluster, key):
    return MARK in taints(node_of(cluster, key))


def is_back(cluster, key):
    node = node_of(cluster, key)
    return is_ready(node) and MARK not in taints(node)


def deeds(cluster, key):
    """The reasons of healing's Events about a node, in their order."""
    events = cluster.get(
        "events", f"--field-selector=source=kube-hetzner-healing,involvedObject.name={cluster.name_of(key)}"
    )
    return [each["reason"] for each in sorted(events, key=lambda each: int(each["metadata"]["resourceVersion"]))]


def ledger(cluster, service="healing"):
    return json.loads(
        cluster.get("configmap", f"kube-hetzner-{service}", "--namespace=kube-system")
        .get("data", {})
        .get("ledger", "{}")
    )


def leader(cluster, service="healing"):
    return cluster.get("lease", f"kube-hetzner-{service}", "--namespace=kube-system")["spec"]["holderIdentity"]


def holder_of(cluster, output="ingress_ip"):
    """The key of the node that has a Floating IP."""
    [address] = (each for each in cluster.project.all("floating_ips") if each["ip"] == cluster.outputs()[output])
    return next(
        (key for key, node in cluster.outputs()["nodes"].items() if int(node["server_id"]) == address["server"]), None
    )


def holds_still(cluster, reason):
    """Healing gives this reason, `status` shows it, and nothing is done for some steps more."""

    def status_shows_it():
        assert reason in (said := kube_hetzner(cluster, "status", status=None)), said
        return True

    eventually(lambda: reason in ledger(cluster).get("holding", ""), 180)
    before, began = ledger(cluster)["deeds"], time.monotonic()
    eventually(status_shows_it, 120)
    time.sleep(max(began + SECONDS_OF_THREE_STEPS - time.monotonic(), 0))
    assert ledger(cluster)["deeds"] == before
    assert not any(MARK in taints(node) for node in cluster.get("nodes"))


@contextlib.contextmanager
def never_runs_twice(marker):
    """Fails if processes with the marker in their command line are ever on two servers. Yields the servers' ids."""
    seen, twice, has_ended = [], [], threading.Event()

    def servers():
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError, TypeError):
                if marker.encode() in (folder / "cmdline").read_bytes():
                    yield int(re.search(r"server-(\d+)", (folder / "cgroup").read_text())[1])

    def watch():
        while not has_ended.wait(1):
            now = set(servers())
            seen.extend(now.difference(seen))
            twice.extend([now] * (len(now) > 1))

    threading.Thread(target=watch, daemon=True).start()
    yield seen
    has_ended.set()
    assert twice == []


def silence_kubelet(cluster, key):
    """Has the API refuse all that a node reports, while its programs run on."""
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": f"silence-{key}"}}
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["*"], "resources": ["leases", "nodes/status"]}
    check = {"expression": f"request.userInfo.username != 'system:node:{cluster.name_of(key)}'"}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [check]}
    binding = {"policyName": head["metadata"]["name"], "validationActions": ["Deny"]}
    cluster.apply(
        head | {"kind": "ValidatingAdmissionPolicy", "spec": policy},
        head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding},
    )
