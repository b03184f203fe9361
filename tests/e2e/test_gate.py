"""No slip loses data, and a refusal changes nothing, with a preview or without."""

import contextlib
import json
import re

import pytest

from tests.lab import client
from tests.lab.hetzner.records import KINDS
from tests.lab.stack import Stack
from tests.lab.waiting import eventually

from . import claims, promises
from .cluster import PROGRAMS
from .refusals import LEDGER, LOCAL_VOLUME, REFUSALS, SETTINGS, books, plain

pytestmark = pytest.mark.data_loss

IS_PROTECTED = "This cluster is protected, so nothing was deleted"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("gate", program=PROGRAMS / "with_long_chain.py", **SETTINGS)
    cluster.change(nodePools={"db": {"count": 1}})
    cluster.old_state = cluster.json("stack", "export")
    cluster.apply(claims.volume("ledger", "ledger"))
    cluster.change(nodePools={"db": {"count": 2}}, charts={"ledger": LEDGER | {"values": {"volume": "ledger"}}})
    cluster.apply(
        claims.volume("books"),
        *(claims.volume("till", "shop"), claims.claim("till", "shop")),
        claims.volume("cache", node=cluster.name_of("db-1")),
        claims.claim("cache", storageClassName="local-path"),
        {"apiVersion": "shop.test/v1", "kind": "Order", "metadata": {"name": "first"}},
    )
    owner = cluster.project.server("control-plane")["labels"]["kube-hetzner/owner"]
    labels = {"kube-hetzner/owner": owner, "kube-hetzner/encrypted": "true"}
    cluster.project.call("POST", "volumes", name="pvc-secret", size=10, location="nbg1", labels=labels)
    claims.await_bound(cluster)
    cluster.kubeconfig = cluster.outputs()["kubeconfig"]
    return cluster


def cloud_and_state(cluster):
    """It leaves out what a load balancer's health checks say, which changes by itself when a server is off."""
    resources = cluster.json("stack", "export", "--show-secrets")["deployment"]["resources"]
    cloud = json.dumps({kind: cluster.project.all(kind) for kind in KINDS})
    cloud = json.loads(cloud, object_hook=lambda fields: fields | {"health_status": None})
    return cloud, {each["urn"]: each for each in resources}


def contents(cluster):
    """The id and the spec of each object that an `up` could touch."""
    kinds = "nodes,namespaces,pvc,crds,orders,configmaps,secrets,daemonsets,deployments"
    found = cluster.kubectl("get", kinds, "--all-namespaces", "--output=json", kubeconfig=cluster.kubeconfig)
    return {each["metadata"]["uid"]: each.get("spec") for each in json.loads(found)["items"]}


@contextlib.contextmanager
def nothing_changes(cluster, *, has_an_api=True):
    """Also undoes the edits."""

    def everything():
        return *cloud_and_state(cluster), has_an_api and contents(cluster)

    before, settings = everything(), cluster.file.read_text()
    yield
    cluster.file.write_text(settings)
    assert everything() == before


def is_refused_both_ways(stack, *words):
    for output in (stack.pulumi("preview", fails=True), stack.automated_up(fails=True)):
        assert [each for each in words if each not in output] == [], output
        assert "Traceback" not in output


def uid_of(cluster, *thing):
    return cluster.get(*thing)["metadata"]["uid"]


@pytest.mark.parametrize("slip", REFUSALS)
def test_what_a_preview_refuses_an_up_refuses_with_nothing_changed(cluster, slip):
    edit, words = REFUSALS[slip]
    with nothing_changes(cluster):
        cluster.edit(**edit)
        is_refused_both_ways(cluster, *words)


def test_another_projects_token_is_refused_even_once_the_stored_one_is_revoked(cluster):
    stored, cluster.project.token = cluster.project.token, cluster.project.new_token()
    cluster.project.revoke_token(stored)
    cluster.env["HCLOUD_TOKEN"] = cluster.project.token
    with nothing_changes(cluster):
        elsewhere = Stack(cluster.folder, cluster.name, HCLOUD_TOKEN=client.new_project())
        is_refused_both_ways(elsewhere, "hcloud_token: belongs to another Hetzner project")


def test_what_a_claim_has_may_be_spelled_out_and_a_label_replaces_nothing(cluster):
    claim = uid_of(cluster, "pvc", "books")
    cluster.edit(**books(storageClassName="hcloud-volumes", volumeName="books"))
    cluster.edit(nodePools={"db": {"labels": {"tier": "back"}}})
    changes = cluster.changes()
    assert {operation for operation, _ in changes} == {"update"}
    assert ("update", "gate-manifest/books") not in changes
    cluster.change()
    assert uid_of(cluster, "pvc", "books") == claim
    assert cluster.nodes()["db-1"]["metadata"]["labels"]["tier"] == "back"


def test_the_flag_replace_buys_nothing_for_a_node_with_a_local_volume(cluster):
    servers = cluster.servers()
    assert LOCAL_VOLUME in cluster.replace("db-1", fails=True)
    assert cluster.servers() == servers


def test_a_protected_destroy_deletes_nothing_even_after_a_program_that_crashed(cluster):
    crashing = Stack(cluster.folder, cluster.name, **cluster.env, CRASHES="1")
    assert "a slip in the program" in crashing.up("--skip-preview", fails=True)
    with nothing_changes(cluster):
        assert IS_PROTECTED in cluster.destroy("--skip-preview", fails=True)

    # With the program, Pulumi stores the resources' options again.
    cloud, state = cloud_and_state(cluster)
    assert IS_PROTECTED in cluster.destroy("--skip-preview", "--run-program", fails=True)
    cloud_now, state_now = cloud_and_state(cluster)
    assert (cloud_now, state_now.keys()) == (cloud, state.keys())


def test_a_state_from_before_a_scale_up_is_refused_and_the_server_is_named(cluster, tmp_path):
    def import_state(state):
        (tmp_path / "state.json").write_text(json.dumps(state))
        cluster.pulumi("stack", "import", f"--file={tmp_path}/state.json")

    current, server = cluster.json("stack", "export"), cluster.name_of("db-1")
    import_state(cluster.old_state)
    with nothing_changes(cluster):
        is_refused_both_ways(cluster, f"the state: lacks these servers of the cluster: {server}.")
    import_state(current)


def test_a_takeover_keeps_the_history_and_its_undoing_keeps_the_release(cluster):
    def history():
        return [each["status"] for each in json.loads(cluster.run("helm", "history", "diary", "-ndiary", "-ojson"))]

    install = ["ledger", f"--repo={LEDGER['repository']}", "-ndiary", "--create-namespace", "--set=motto=mine"]
    cluster.run("helm", "install", "diary", *install)
    cluster.change(charts={"diary": LEDGER | {"values": {"motto": {"a": "slip"}}}}, fails=True)
    assert history() == ["deployed"]
    cluster.change(charts={"diary": {"values": {"motto": "ours"}}})
    assert history() == ["superseded", "deployed"]
    assert "mine" in cluster.run("helm", "get", "values", "diary", "-ndiary", "--revision=1")

    # In the same `up`, a chart's values drop its claim.
    claim = uid_of(cluster, "pvc", "ledger", "-nledger")
    assert "helm uninstall diary" in cluster.change(charts={"diary": None, "ledger": {"values": {"volume": ""}}})
    assert history() == ["superseded", "deployed"]
    assert cluster.get("configmap", "diary", "-ndiary")["data"] == {"motto": "OURS"}
    assert "deletionTimestamp" not in cluster.get("pvc", "ledger", "-nledger")["metadata"]
    assert uid_of(cluster, "pvc", "ledger", "-nledger") == claim


def test_deleting_on_purpose_works_as_the_refusal_says_and_is_announced_before_the_first_change(cluster):
    refusal = cluster.change(manifests=None, charts=None, fails=True)
    for command in set(re.findall(r"first run: kubectl (.*)", refusal)):
        cluster.kubectl(*command.split())
    disposable = {"localStorage": {"disposableClaims": "default/cache"}}
    output = cluster.change(nodePools={"db": {"count": 1}}, addons=disposable)
    before_the_first_change = re.split(r" (?:creating|updating|deleting) \(", output)[0]
    for words in ("node_pools.db.count changes from 2 to 1", "This drains and deletes db-1.", "-4.50 on today"):
        assert words in before_the_first_change
    assert {each["metadata"]["name"] for each in cluster.get("pvc", "--all-namespaces")} == {"ledger"}
    promises.is_complete(cluster, ["control-plane-0", "db-0"], releases=["diary"])


def test_without_its_api_an_up_fails_and_a_refresh_ends(cluster):
    cluster.on("control-plane-0", "systemctl stop k3s")
    cluster.env["MOTTO"] = "second"
    assert "The Kubernetes API at" in cluster.change(manifests={"note": plain("ConfigMap", "note")}, fails=True)
    cluster.pulumi("refresh", "--yes", "--skip-preview")


def test_an_up_that_refreshes_while_the_api_is_down_and_then_repairs_it_applies_every_edit(cluster):
    cluster.change("--refresh", k3sConfig={"kube-apiserver-arg": ["event-ttl=2h"]})
    assert cluster.get("configmap", "note")
    assert cluster.get("configmap", "link-2", "-napp")["data"] == {"motto": "second"}
    assert cluster.changes() == set()


def test_with_the_only_control_plane_off_no_worker_is_bought(cluster):
    cluster.project.power("control-plane", "poweroff")
    eventually(lambda: cluster.project.server("control-plane")["status"] == "off")
    with nothing_changes(cluster, has_an_api=False):
        cluster.edit(nodePools={"db": {"count": 2}})
        is_refused_both_ways(cluster, "etcd has no quorum. Nothing was bought")
