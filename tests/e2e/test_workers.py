"""Day two for workers, and a destroy with things in its way."""

import json
import re

import pytest

from kube_hetzner.common import keys
from kube_hetzner.remote import archives
from tests.lab import client
from tests.lab.waiting import eventually

from . import promises
from .cluster import is_ready, taints
from .healing import SPARED
from .promises import keys_of
from .witness import stays_up

OLD_KEY, NEW_KEY = keys.new_ssh_key(), keys.new_ssh_key()


@pytest.fixture(scope="module")
def cluster(new_cluster):
    dressed = {"labels": {"old": "1"}, "annotations": {"old": "1"}, "taints": ["old:NoSchedule"]}
    pools = {"a": {"count": 3}, "b": {"count": 1}, "c": dressed}
    cluster = new_cluster("workers", nodePools=pools, ssh={"authorizedKeys": [keys.ssh_public_key(OLD_KEY)]})
    cluster.change(drainTimeout="5s")
    return cluster


@pytest.mark.parametrize("name", SPARED)
def test_a_drain_takes_one_pod_of_what_the_cluster_needs_and_never_the_last(cluster, name):
    def pods():
        everywhere = cluster.get("pods", "--namespace=kube-system")
        return [each for each in everywhere if each["metadata"]["name"].startswith(name) and is_ready(each)]

    def evict(pod):
        metadata = {"name": pod["metadata"]["name"]}
        eviction = json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata})
        path = f"/api/v1/namespaces/kube-system/pods/{metadata['name']}/eviction"
        return cluster.kubectl("create", "--raw", path, "--filename=-", input=eviction)

    first, last = eventually(lambda: len(found := pods()) == 2 and found)
    assert first["spec"]["nodeName"] != last["spec"]["nodeName"]
    cluster.kubectl("cordon", *cluster.servers())
    try:
        eventually(lambda: evict(first))
        with pytest.raises(AssertionError, match="disruption budget"):
            evict(last)
    finally:
        cluster.kubectl("uncordon", *cluster.servers())
    eventually(lambda: evict(last))


def test_a_pool_that_is_renamed_leaves_no_volume_behind(cluster):
    labels = cluster.project.server("control-plane-0")["labels"]
    volume = cluster.project.call("POST", "volumes", name="pvc-kept", size=10, location="nbg1", labels=labels)["volume"]
    cluster.edit(nodePools={"b": None, "renamed": {}})
    output = cluster.pulumi("preview")
    cluster.edit(nodePools={"b": {"count": 1}, "renamed": None})
    cluster.project.call("DELETE", f"volumes/{volume['id']}")
    assert "This drains and deletes b-0" in output
    assert "pvc-kept" not in output


def test_only_the_pool_that_is_taken_out_goes(cluster, tmp_path):
    servers, running = cluster.servers() - {cluster.name_of("b-0")}, cluster.k3s_processes("a-0", "c-0")
    with stays_up(cluster, tmp_path):
        output = cluster.change(nodePools={"b": None})
    assert not re.search(r" workers-[ac]-", output)
    assert (cluster.servers(), cluster.k3s_processes("a-0", "c-0")) == (servers, running)
    assert set(cluster.nodes()) == set(keys_of(control_plane=1, a=3, c=1))


def test_a_budget_stops_a_scale_down_and_undoing_it_leaves_nothing_cordoned(cluster):
    cluster.kubectl("create", "deployment", "pinned", "--image=web", "--replicas=0")
    spec = f'{{"spec": {{"replicas": 1, "template": {{"spec": {{"nodeName": "{cluster.name_of("a-2")}"}}}}}}}}'
    cluster.kubectl("patch", "deployment", "pinned", "--patch", spec)
    cluster.kubectl("create", "poddisruptionbudget", "pinned", "--selector=app=pinned", "--min-available=1")
    eventually(lambda: any(map(is_ready, cluster.get("pods"))))
    servers = cluster.servers()

    output = cluster.change(nodePools={"a": {"count": 2}}, fails=True)
    assert "disruption budget" in output
    assert "every server stays" in output
    assert cluster.servers() == servers
    cluster.change(nodePools={"a": {"count": 3}})
    promises.is_complete(cluster, keys_of(control_plane=1, a=3, c=1))


def test_the_node_goes_before_its_server_and_comes_back_if_the_edit_is_undone(cluster):
    """Leaving the deletes out stops this `up` where a kill would hurt most."""
    servers, name = cluster.servers(), cluster.name_of("a-2")
    cluster.change("--exclude", "**::workers-a-2-prepare", nodePools={"a": {"count": 2}}, drainForce=True)
    assert "a-2" not in cluster.nodes()
    assert cluster.servers() == servers
    assert cluster.on(name, "ls -d /usr/local/bin/k3s /etc/rancher/k3s /var/lib/rancher/k3s 2>/dev/null || true") == ""
    cluster.kubectl("delete", "deployment,poddisruptionbudget", "pinned")

    cluster.change(nodePools={"a": {"count": 3}}, drainForce=None, drainTimeout=None)
    assert cluster.servers() == servers
    assert is_ready(cluster.nodes()["a-2"])


@pytest.mark.parametrize("step", ["roll", "leave", "repoint"])
@pytest.mark.data_loss
def test_a_step_that_is_meant_for_another_machine_does_nothing(cluster, step):
    archive = archives.archive(step, {"name": "another", "role": "agent"})
    said = cluster.on("c-0", f"! echo {archive} | {archives.LAUNCHER} {step} 2>&1")
    assert f"this machine is {cluster.name_of('c-0')}" in said


def test_a_scale_down_that_fails_at_the_last_moment_is_undone(cluster):
    """The server's attachment to the network has then left the state, and is still there at Hetzner."""
    servers, [attachment] = cluster.servers(), cluster.project.server("workers-a-2")["private_net"]
    client.fault("delete-fails", "workers-a-2", times=1)
    cluster.change(nodePools={"a": {"count": 2}}, fails=True)
    assert cluster.project.server("workers-a-2")["private_net"] == [attachment]
    cluster.change(nodePools={"a": {"count": 3}})
    assert cluster.servers() == servers
    promises.is_complete(cluster, keys_of(control_plane=1, a=3, c=1))


def test_keys_labels_and_taints_change_on_live_nodes_from_a_new_address(cluster):
    name, servers, running = cluster.name_of("c-0"), cluster.servers(), cluster.k3s_processes("control-plane", "c-0")
    for verb, theirs in {"label": "theirs=1", "annotate": "theirs=1", "taint": "theirs:NoSchedule"}.items():
        cluster.kubectl(verb, "node", name, theirs)
    firewall = next(each for each in cluster.project.all("firewalls") if "nodes" in each["name"])
    elsewhere = [{"direction": "in", "protocol": "tcp", "port": "22", "source_ips": ["192.0.2.99/32"]}]
    cluster.project.call("POST", f"firewalls/{firewall['id']}/actions/set_rules", rules=elsewhere)

    dressed = {"labels": {"old": None, "new": "1"}, "annotations": {"old": None}, "taints": ["new=1:NoSchedule"]}
    cluster.change(
        nodePools={"c": dressed},
        ssh={"authorizedKeys": [keys.ssh_public_key(NEW_KEY)]},
        firewall={"sshSources": ["192.0.2.1"]},
    )
    node, address = cluster.nodes()["c-0"], cluster.outputs()["nodes"]["c-0"]["ipv4"]
    assert {"old", "new", "theirs"} & node["metadata"]["labels"].keys() == {"new", "theirs"}
    assert {"old", "theirs"} & node["metadata"]["annotations"].keys() == {"theirs"}
    assert taints(node) == {("new", "1", "NoSchedule"), ("theirs", "", "NoSchedule")}
    assert [cluster.ssh(address, key).returncode for key in (OLD_KEY, NEW_KEY)] == [255, 0]
    assert (cluster.servers(), cluster.k3s_processes("control-plane", "c-0")) == (servers, running)


def test_a_new_generation_replaces_a_pool_with_a_dead_node_in_it(cluster, tmp_path):
    old = {cluster.name_of(key) for key in keys_of(a=3)}
    cluster.project.power("a-1", "poweroff")
    with stays_up(cluster, tmp_path):
        output = cluster.change(nodePools={"a": {"generation": 1, "count": 2, "maxUnavailable": 2}})
    assert output.rindex("joining through") < output.index("draining") < output.index("Server workers-a-0 deleting")
    assert not old & cluster.servers()
    promises.is_complete(cluster, keys_of(control_plane=1, a=2, c=1))


@pytest.mark.data_loss
def test_the_sweep_deletes_nothing_while_servers_live(cluster):
    cluster.kubectl("create", "service", "loadbalancer", "shop", "--tcp=80")
    eventually(lambda: cluster.get("service", "shop")["status"]["loadBalancer"])
    before = cluster.project.inventory()
    sweep = next(
        r
        for r in cluster.json("stack", "export", "--show-secrets")["deployment"]["resources"]
        if r["urn"].endswith("sweep")
    )
    with pytest.raises(AssertionError, match=f"Nothing was cleaned up.*{cluster.name_of('a-0')}"):
        cluster.run(*sweep["inputs"]["interpreter"], "sweep", input=json.loads(sweep["inputs"]["stdin"]["plaintext"]))
    assert cluster.project.inventory() == before


@pytest.mark.data_loss
def test_something_foreign_on_the_network_is_named_and_spared(cluster):
    [driver] = cluster.get(
        "deployment", "--namespace=kube-system", "--field-selector=metadata.name=hcloud-csi-controller"
    )
    variables = {
        v["name"]: v.get("value") for c in driver["spec"]["template"]["spec"]["containers"] for v in c.get("env", [])
    }
    labels = dict(pair.split("=") for pair in variables["HCLOUD_VOLUME_EXTRA_LABELS"].split(",") if pair)
    cluster.project.call("POST", "volumes", name="pvc-data", size=10, location="nbg1", labels=labels)
    cluster.project.call("POST", "volumes", name="unrelated", size=10, location="nbg1")
    network = int(cluster.outputs()["network_id"])
    cluster.project.call("POST", "servers", name="database", server_type="cx23", image="debian-13", networks=[network])

    assert "because these use it: database" in cluster.destroy("--skip-preview", fails=True)
    assert cluster.servers() == {"database"}
    cluster.project.delete("database")


@pytest.mark.data_loss
def test_the_ccms_balancer_goes_and_volumes_stay_by_name(cluster):
    assert "until you delete them: pvc-data" in cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {"volumes": ["pvc-data", "unrelated"]}
