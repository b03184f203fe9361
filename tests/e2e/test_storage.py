"""StorageClasses, their passphrase, and local volumes. The lab has no driver, so the tests make what one would."""

import re

import pytest

from tests.lab.waiting import eventually

from . import promises

CLASSES = {"safe": {"encrypted": True, "default": True, "reclaimPolicy": "Retain", "fileSystem": "xfs"}}
SECRET = "csi.storage.k8s.io/node-publish-secret"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    cluster = new_cluster("disks", nodePools={"web": {"count": 2, "locations": ["nbg1", "fsn1"]}})
    cluster.change(addons={"csi": {"storageClasses": CLASSES}})
    cluster.passphrase = cluster.outputs()["volume_passphrase"]
    return cluster


def classes(cluster):
    """Whether each is the default."""
    found = (each["metadata"] for each in cluster.get("storageclasses"))
    return {
        each["name"]: each["annotations"]["storageclass.kubernetes.io/is-default-class"] == "true" for each in found
    }


def passphrase_for(cluster, name):
    parameters = cluster.get("storageclass", name)["parameters"]
    return cluster.secret(parameters[f"{SECRET}-name"], parameters[f"{SECRET}-namespace"])["encryption-passphrase"]


def order_volume(cluster, name, storage_class, location):
    [container] = cluster.get("deployment", "hcloud-csi-controller", "-nkube-system")["spec"]["template"]["spec"][
        "containers"
    ]
    [extra] = (each["value"] for each in container["env"] if each["name"] == "HCLOUD_VOLUME_EXTRA_LABELS")
    listed = [extra, cluster.get("storageclass", storage_class)["parameters"]["labels"]]
    labels = dict(pair.split("=") for pair in ",".join(listed).split(",") if pair)
    return cluster.project.call("POST", "volumes", name=name, size=10, location=location, labels=labels)["volume"]


def provision_locally(cluster, claim, key, *, by_field=False):
    size = {"storage": "1Gi"}
    common = {"accessModes": ["ReadWriteOnce"], "storageClassName": "local-path"}
    node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [cluster.name_of(key)]}
    volume = {"capacity": size, "local": {"path": "/data"}, "persistentVolumeReclaimPolicy": "Delete"}
    # Some releases of the provisioner name the node by its label, and others by this field.
    term = {"matchFields": [node | {"key": "metadata.name"}]} if by_field else {"matchExpressions": [node]}
    volume["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    metadata = {"name": claim, "annotations": {"pv.kubernetes.io/provisioned-by": "rancher.io/local-path"}}
    request = {"volumeName": claim, "resources": {"requests": size}}
    cluster.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": common | volume},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": claim}, "spec": common | request},
    )
    eventually(lambda: cluster.get("pvc", claim)["status"]["phase"] == "Bound")


def test_a_class_is_encrypted_with_the_secret_output(cluster):
    assert classes(cluster) == {"hcloud-volumes": False, "safe": True}
    assert passphrase_for(cluster, "safe") == cluster.passphrase
    assert len(cluster.passphrase) > 40
    promises.keeps_its_secrets(cluster, cluster.passphrase)


def test_while_no_volume_uses_it_the_passphrase_may_change_and_a_class_too(cluster):
    cluster.passphrase = "a marker for the passphrase of volumes"
    cluster.pulumi("config", "set", "--secret", "--path", "addons.csi.encryptionPassphrase", cluster.passphrase)
    cluster.change(
        addons={"csi": {"storageClasses": {"safe": {"fileSystem": "ext4"}}}, "localStorage": {"enabled": True}}
    )
    assert passphrase_for(cluster, "safe") == cluster.outputs()["volume_passphrase"] == cluster.passphrase
    assert cluster.get("storageclass", "safe")["parameters"]["csi.storage.k8s.io/fstype"] == "ext4"


def test_local_storage_is_no_second_default_even_after_a_restart(cluster):
    expected = {"hcloud-volumes": False, "safe": True, "local-path": False}
    assert eventually(lambda: "local-path" in classes(cluster) and classes(cluster)) == expected
    version = cluster.get("storageclass", "local-path")["metadata"]["resourceVersion"]
    cluster.kubectl("delete", "deployment", "local-path-provisioner", "-nkube-system")
    cluster.on("control-plane-0", "systemctl restart k3s")
    eventually(lambda: cluster.get("deployment", "local-path-provisioner", "-nkube-system"))
    assert cluster.get("storageclass", "local-path")["metadata"]["resourceVersion"] == version


@pytest.mark.data_loss
def test_with_a_volume_it_can_be_neither_changed_nor_dropped(cluster):
    order_volume(cluster, "pvc-ledger", "safe", "fsn1")
    changed = cluster.preview(fails=True, addons={"csi": {"encryptionPassphrase": "another"}})
    assert "cannot change, as these volumes are encrypted with the old one: pvc-ledger" in changed
    cluster.edit(addons={"csi": {"encryptionPassphrase": None}})
    assert "cannot be read: pvc-ledger" in cluster.preview(fails=True, addons={"csi": {"storageClasses": None}})


@pytest.mark.data_loss
def test_a_node_with_a_local_volume_stays_until_its_claim_may_go(cluster):
    for claim, key in {"cache-1": "web-1", "cache-0": "web-0"}.items():
        provision_locally(cluster, claim, key)
    provision_locally(cluster, "cache-2", "web-1", by_field=True)
    servers = cluster.servers()
    cluster.edit(nodePools={"web": {"count": 1}}, drainForce=True)
    output = cluster.up(fails=True)
    assert set(re.findall(r"holds the local volume of the claim default/(cache-\d)", output)) == {"cache-1", "cache-2"}
    assert cluster.servers() == servers
    assert not any(node["spec"].get("unschedulable") for node in cluster.nodes().values())

    output = cluster.change(addons={"localStorage": {"disposableClaims": "default/cache-*"}})
    assert "This leaves no node for workloads in fsn1, where these volumes stay: pvc-ledger" in output
    assert set(cluster.nodes()) == {"control-plane-0", "web-0"}
    assert [claim["metadata"]["name"] for claim in cluster.get("pvc")] == ["cache-0"]


def test_local_storage_goes_when_it_is_turned_off(cluster):
    cluster.change(addons={"localStorage": None})
    eventually(lambda: "local-path" not in classes(cluster))


@pytest.mark.data_loss
def test_the_passphrase_outlives_its_setting_and_a_rebuild(cluster):
    cluster.change(generation=1, nodePools=None)
    assert passphrase_for(cluster, "safe") == cluster.outputs()["volume_passphrase"] == cluster.passphrase
    assert cluster.changes() == set()
    promises.keeps_its_secrets(cluster, cluster.passphrase)


@pytest.mark.data_loss
def test_a_restore_without_it_buys_nothing(new_cluster, cluster):
    bucket = {"endpoint": "s3.test", "bucket": "old", "accessKey": "a", "secretKey": "s"}
    copy = new_cluster("disks-copy", restore={"snapshot": "old", "k3sToken": "0" * 64, "s3": bucket})
    assert "is required in a restore" in copy.change(addons={"csi": {"storageClasses": CLASSES}}, fails=True)
    assert copy.project.inventory() == {}
