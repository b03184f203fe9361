"""`volumes import` between two clusters that are only lists of objects. The lab moves real data."""

import json
from types import SimpleNamespace

import pytest

from kube_hetzner.cli.importing import command
from kube_hetzner.cli.messages import CommandError
from kube_hetzner.hetzner.api.rest import HetznerApi

DRIVER = "csi.hetzner.cloud"
DISK = {"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem", "storageClassName": "hcloud-volumes"}


class Objects:
    """A cluster's API, in which a claim binds at once."""

    def __init__(self, uid):
        self.changes = []
        self.all = {"namespaces": [{"metadata": {"name": "kube-system", "uid": uid}}]}
        self.add("csidrivers", {"metadata": {"name": DRIVER}})

    def add(self, kind, thing):
        self.all.setdefault(kind, []).append(thing)
        return thing

    def items(self, path):
        claims = self.all.get("persistentvolumeclaims", [])
        for volume in self.all.get("persistentvolumes", []):
            for claim in claims:
                if volume["spec"].get("claimRef", {}).get("name") == claim["metadata"]["name"]:
                    claim["spec"].setdefault("volumeName", volume["metadata"]["name"])
                    claim["status"] = {"phase": "Bound"}
        return json.loads(json.dumps(self.all.get(path.rpartition("/")[2], [])))

    def get(self, path):
        place, _, name = path.rpartition("/")
        return next((each for each in self.items(place) if each["metadata"]["name"] == name), None)

    def create(self, path, thing):
        *_, namespace, kind = path.split("/")
        self.changes.append(kind)
        self.add(kind, thing | {"metadata": thing["metadata"] | {"namespace": namespace}})

    def retain(self, volume):
        self.changes.append(f"retain {volume}")


def claim(size="10Gi", name="orders", annotations=None, **spec):
    metadata = {"name": name, "namespace": "shop", "annotations": annotations or {}}
    return {"metadata": metadata, "spec": DISK | {"resources": {"requests": {"storage": size}}} | spec}


@pytest.fixture
def world(hetzner, monkeypatch):
    api, old, new = HetznerApi(hetzner.token, hetzner.endpoint), Objects("old"), Objects("new")
    number = api.call("POST", "volumes", {"name": "a", "size": 10, "location": "hel1", "labels": {"a": "b"}})["volume"][
        "id"
    ]
    source = {"driver": DRIVER, "volumeHandle": str(number), "fsType": "xfs"}
    old.add(
        "persistentvolumes",
        {"metadata": {"name": "pv"}, "spec": DISK | {"capacity": {"storage": "10Gi"}, "csi": source}},
    )
    notes = {"meta.helm.sh/release-name": "shop", "volume.kubernetes.io/selected-node": "gone"}
    old.add("persistentvolumeclaims", claim(volumeName="pv", annotations=notes))
    monkeypatch.setattr(command, "ClusterApi", lambda _: new)
    monkeypatch.setattr(command, "hetzner_api", lambda _: api)
    cluster = SimpleNamespace(stack=SimpleNamespace(output=str), owner="us", name="prod")

    def run(*names, yes=True):
        command.import_volumes(cluster, old, names, yes=yes)

    return SimpleNamespace(api=api, old=old, new=new, number=number, source=source, run=run)


def refused(world, *names, **options):
    with pytest.raises(CommandError) as raised:
        world.run(*names, **options)
    assert world.old.changes == world.new.changes == []
    return raised.value.message


def test_both_clusters_keep_the_volume_and_a_second_run_adds_nothing(world, capsys):
    world.old.add("persistentvolumeclaims", claim(name="cache", volumeName="local"))
    world.run()
    world.run("shop/orders")
    assert world.old.changes == ["retain pv"] * 2
    assert world.new.changes == ["persistentvolumes", "namespaces", "persistentvolumeclaims"]
    [volume], [made] = world.new.all["persistentvolumes"], world.new.all["persistentvolumeclaims"]
    assert (volume["spec"]["persistentVolumeReclaimPolicy"], volume["spec"]["csi"]) == ("Retain", world.source)
    assert made["metadata"]["annotations"] == {"meta.helm.sh/release-name": "shop"}
    assert world.api.all("volumes")[0]["labels"] == {
        "a": "b",
        "kube-hetzner/owner": "us",
        "kube-hetzner/cluster": "prod",
    }
    said = capsys.readouterr().err
    assert "their data stays behind: shop/cache" in said
    assert "no node in hel1" in said


def test_an_encrypted_volume_brings_its_passphrase_under_a_name_of_its_own(world):
    world.source["nodePublishSecretRef"] = {"namespace": "kube-system", "name": "hcloud-volume-passphrase"}
    world.old.add(
        "secrets", {"metadata": {"name": "hcloud-volume-passphrase"}, "data": {"encryption-passphrase": "YQ=="}}
    )
    world.run()
    [secret], [volume] = world.new.all["secrets"], world.new.all["persistentvolumes"]
    assert volume["spec"]["csi"]["nodePublishSecretRef"] == secret["metadata"]
    assert (secret["metadata"]["name"], secret["data"]) == (
        f"imported-{world.number}",
        {"encryption-passphrase": "YQ=="},
    )


def test_an_empty_claim_that_is_there_gets_the_volume(world):
    world.new.add("persistentvolumeclaims", claim("10G", storageClassName="other"))
    world.run()
    assert world.new.changes == ["persistentvolumes"]
    assert world.new.all["persistentvolumes"][0]["spec"]["storageClassName"] == "other"


def test_a_volume_that_is_attached_is_refused(world):
    body = {"name": "old", "server_type": "cx23", "image": "debian-13", "location": "hel1"}
    server = world.api.call("POST", "servers", body)["server"]["id"]
    world.api.act(f"volumes/{world.number}/actions/attach", {"server": server})
    assert f"shop/orders: its volume is still attached to the server {server}" in refused(world)


def test_a_volume_that_a_pending_pod_would_attach_is_refused(world):
    spec = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "orders"}}]}
    pod = world.old.add(
        "pods", {"metadata": {"name": "a", "namespace": "shop"}, "spec": spec, "status": {"phase": "Pending"}}
    )
    assert "pods of the old cluster still use it: a" in refused(world)
    pod["status"]["phase"] = "Succeeded"
    world.run()


@pytest.mark.parametrize(
    ("namesake", "message"),
    [
        (claim(volumeName="other"), "with a volume of its own"),
        (claim(annotations={"volume.kubernetes.io/selected-node": "a"}), "with a volume of its own"),
        (claim("10241Mi"), "asks for a larger size"),
        (claim(volumeMode="Block"), "another mode"),
    ],
)
def test_a_namesake_that_cannot_take_the_volume_is_refused(world, namesake, message):
    world.new.add("persistentvolumeclaims", namesake)
    assert message in refused(world)


def test_wrong_names_clusters_and_projects_are_refused(world):
    assert "Add --yes" in refused(world, yes=False)
    assert "no claim with a Hetzner volume under shpo" in refused(world, "shop", "shpo")
    held = {"csi": {**world.source}, "claimRef": {"namespace": "shop", "name": "other"}}
    world.new.add("persistentvolumes", {"metadata": {"name": "pv"}, "spec": held})
    assert "has given its volume to the claim shop/other" in refused(world)
    world.source["volumeHandle"] = "5"
    assert "has no volume 5" in refused(world)
    world.new.all["csidrivers"] = []
    assert "Turn addons.csi on" in refused(world)
    world.old.all["namespaces"][0]["metadata"]["uid"] = "new"
    assert "names this very cluster" in refused(world)
