"""Manifests and values from files, exports with secrets in them, and objects that exist already."""

import base64
import json
import re

import pytest
import yaml

from tests.releases import SECOND_RELEASE, unpacked

from .refusals import LEDGER, ORDERS, plain

COPY = "kubectl.kubernetes.io/last-applied-configuration"
OLD, THEIRS, IN_VALUES = "marker-in-an-old-export", "marker-in-their-secret", "marker-in-a-values-file"
SHOP = plain("Namespace", "shop") + "\n---\n" + plain("ConfigMap", "prices", namespace="shop")
ACCOUNT = """apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
imagePullSecrets: [{name: registry}]
"""
WAITING = """apiVersion: apps/v1
kind: Deployment
metadata: {name: waiting}
spec:
  selector: {matchLabels: {app: waiting}}
  template:
    metadata: {labels: {app: waiting}}
    spec: {nodeSelector: {room: free}, containers: [{name: app, image: "busybox:1.37"}]}
"""


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def secret(name, password):
    return json.loads(plain("Secret", name)) | {"data": {"password": encoded(password)}}


def large_definition(number):
    """It has 250 KB, and is over 40 levels deep."""
    fields = {f"field{each}": {"type": "string", "description": "A word. " * 12} for each in range(110)}
    schema = {"type": "object", "properties": fields}
    for _ in range(18):
        schema = {"type": "object", "properties": {"inner": schema}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}]
    spec = ORDERS["spec"] | {"names": {"plural": f"parts{number}", "kind": f"Part{number}"}, "versions": versions}
    return ORDERS | {"metadata": {"name": f"parts{number}.shop.test"}, "spec": spec}


def from_file(cluster, name, text, **settings):
    (cluster.folder / f"{name}.yaml").write_text(text)
    return {name: {"file": f"{name}.yaml", **settings}}


def stored(cluster):
    return json.dumps(cluster.json("stack", "export"))


def uids(cluster, *things):
    return [cluster.get(*thing.split())["metadata"]["uid"] for thing in things]


@pytest.fixture(scope="module")
def cluster(new_cluster):
    """A stack of the second release, which has stored the copy in an exported Secret."""
    export = secret("old", OLD)
    export["metadata"] |= {"annotations": {COPY: json.dumps(export)}, "uid": "1", "resourceVersion": "7"}
    cluster = new_cluster("files", manifests={"old": json.dumps(export), "shop": SHOP})
    with unpacked(SECOND_RELEASE, cluster.folder):
        cluster.change()
    assert encoded(OLD) in stored(cluster)
    return cluster


@pytest.mark.data_loss
def test_a_stored_copy_of_a_secret_goes_unseen_and_a_move_to_a_file_changes_no_object(cluster):
    things = ("secret old", "namespace shop", "configmap prices -nshop")
    before = uids(cluster, *things)
    text = plain("Namespace", "shop") + "\n---\n" + plain("ConfigMap", "prices")
    cluster.edit(manifests=from_file(cluster, "shop", text, namespace="shop"))
    output = cluster.up()
    assert "the state holds the Secret old unencrypted" in output
    assert "files-manifest/shop" not in output
    assert encoded(OLD) not in output + stored(cluster)
    assert uids(cluster, *things) == before
    assert cluster.secret("old", "default") == {"password": OLD}


def test_what_exists_is_taken_over_and_files_reach_a_chart_and_a_node(cluster):
    cluster.apply(secret("theirs", THEIRS))
    export = cluster.kubectl("get", "secrets", "--field-selector=metadata.name=theirs", "--output=yaml")
    assert COPY in export
    (cluster.folder / "values.yaml").write_text(f"motto: {IN_VALUES}\n")
    (cluster.folder / "motd").write_text("Welcome\n")
    namespace = plain("Namespace", "ledger", labels={"team": "books"})
    cluster.edit(
        manifests=from_file(cluster, "theirs", export) | {"account": ACCOUNT, "ledger": namespace},
        charts={"ledger": LEDGER | {"valuesFile": "values.yaml"}},
        nodeSetup={"files": {"/etc/greeting": {"file": "motd"}}},
    )
    output = cluster.up("--diff")
    assert "this takes over the Secret theirs, the ServiceAccount shop/default" in output
    assert [each for each in (encoded(THEIRS), IN_VALUES) if each in output + stored(cluster)] == []
    assert cluster.get("configmap", "ledger", "-nledger")["data"] == {"motto": IN_VALUES.upper()}
    assert cluster.get("namespace", "ledger")["metadata"]["labels"]["team"] == "books"
    assert cluster.get("serviceaccount", "default", "-nshop")["imagePullSecrets"] == [{"name": "registry"}]
    assert cluster.on("control-plane-0", "cat /etc/greeting") == "Welcome"


@pytest.mark.data_loss
def test_a_retry_adopts_what_a_killed_up_has_left_and_a_manifest_of_2_mb_works(cluster):
    cluster.edit(manifests={"waiting": WAITING})
    assert cluster.kill_up(at=r"Deployment files-manifest/waiting creating", delay=4)
    before = uids(cluster, "deployment waiting")
    cluster.kubectl("label", "nodes", "--all", "room=free")
    large = yaml.dump_all(map(large_definition, range(8)), Dumper=yaml.CSafeDumper)
    assert len(large) > 2_000_000
    cluster.change(manifests=from_file(cluster, "large", large))
    assert uids(cluster, "deployment waiting") == before
    assert len(cluster.get(*(f"crd/parts{number}.shop.test" for number in range(8)))) == 8
    # The lab's plugin would adopt it with either provider.
    resources = cluster.json("stack", "export")["deployment"]["resources"]
    [deployment] = [each for each in resources if each["urn"].endswith("/waiting")]
    assert "early-kubernetes" in deployment["provider"]
    assert cluster.changes() == set()


@pytest.mark.data_loss
def test_a_refresh_shows_no_secret_and_only_what_is_ours_is_deleted(cluster):
    cluster.apply(secret("old", OLD))
    cluster.pulumi("refresh", "--yes", "--skip-preview", "--clear-pending-creates")
    assert [each for each in (encoded(OLD), encoded(THEIRS), IN_VALUES) if each in stored(cluster)] == []
    output = cluster.change(manifests=dict.fromkeys(["theirs", "waiting", "large"]))
    assert "this leaves the Secret theirs in the cluster" in output
    assert cluster.secret("theirs", "default") == {"password": THEIRS}
    assert cluster.get("deployments") == []


@pytest.mark.data_loss
def test_an_object_of_another_stack_is_refused_until_it_is_handed_over_and_a_refresh_replaces_nothing(cluster):
    cluster.kubectl("create", "configmap", "theirs", "--from-literal=a=b", "--field-manager=pulumi-kubernetes-1")
    manifests = {"theirs": plain("ConfigMap", "theirs")}
    refusal = cluster.preview(manifests=manifests, fails=True)
    cluster.kubectl(*re.search(r"first run: kubectl (.*)", refusal)[1].split())
    before = uids(cluster, "namespace ledger", "serviceaccount default -nshop")
    cluster.pulumi("refresh", "--yes", "--skip-preview", "--run-program")
    assert "this takes over the ConfigMap theirs" in cluster.change(manifests=manifests)
    assert uids(cluster, "namespace ledger", "serviceaccount default -nshop") == before
    assert " replac" not in cluster.log[-1]
