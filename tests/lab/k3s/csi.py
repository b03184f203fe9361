"""The controller of Hetzner's CSI driver, with its provisioner, attacher and resizer. It runs in a real pod."""

import math
import os
import re
import signal
import threading
import time

from .base import every, log
from .ccm import HETZNER
from .election import Election
from .kube import Kube

DRIVER = "csi.hetzner.cloud"
VOLUMES, STORAGE = "/api/v1/persistentvolumes", "/apis/storage.k8s.io/v1"
PROVISIONED_BY, NODE_ID = "pv.kubernetes.io/provisioned-by", "csi.alpha.kubernetes.io/node-id"
# With these, an object stays until the driver has deleted or detached its volume.
UNTIL_DELETED, UNTIL_DETACHED = (
    "external-provisioner.volume.kubernetes.io/finalizer",
    "external-attacher/csi-hetzner-cloud",
)
MIN_GB = 10


def gigabytes(quantity):
    number, prefix, is_binary = re.fullmatch(r"(\d+)([kKMGT]?)(i?)", quantity).groups()
    size = int(number) * (1024 if is_binary else 1000) ** " KMGT".index(prefix.upper() or " ")
    return max(math.ceil(size / 2**30), MIN_GB)


def _labels(text):
    return dict(pair.split("=") for pair in text.split(",") if pair)


def _path_of(claim):
    return "/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}".format(**claim["metadata"])


class Controller:
    def __init__(self, env, kube):
        self._kube, self._hetzner = kube, Kube(HETZNER, None, token=env["HCLOUD_TOKEN"])
        self._labels = {"managed-by": "csi-driver", **_labels(env["HCLOUD_VOLUME_EXTRA_LABELS"])}
        self._election = Election(kube, "csi-hetzner-cloud", env)

    def reconcile(self):
        if not self._election.is_won:
            return
        claims = self._kube.items("/api/v1/persistentvolumeclaims")
        volumes = {each["metadata"]["name"]: each for each in self._kube.items(VOLUMES)}
        volumes = {name: each for name, each in volumes.items() if each["spec"].get("csi", {}).get("driver") == DRIVER}
        attachments = self._kube.items(f"{STORAGE}/volumeattachments") if volumes else []
        for claim in claims:
            if volume := volumes.get(claim["spec"].get("volumeName")):
                self._try(self._grow, claim, volume)
            elif not (claim["spec"].get("volumeName") or f"pvc-{claim['metadata']['uid']}" in volumes):
                self._try(self._provision, claim)
        for name, volume in volumes.items():
            own = [each for each in attachments if each["spec"]["source"].get("persistentVolumeName") == name]
            for each in own:
                self._try(self._detach if "deletionTimestamp" in each["metadata"] else self._attach, each, volume)
            if not own:
                self._try(self._release, volume)

    def _try(self, work, thing, *others):
        try:
            work(thing, *others)
        except OSError as error:
            log(f"{thing['metadata']['name']}: {error}", "error")
            if work in (self._attach, self._detach):
                status = {f"{work.__name__[1:]}Error": {"message": str(error)}}
                self._kube.patch(f"{STORAGE}/volumeattachments/{thing['metadata']['name']}/status", {"status": status})

    def _provision(self, claim):
        metadata, spec = claim["metadata"], claim["spec"]
        annotations, name = metadata.get("annotations", {}), f"pvc-{metadata['uid']}"
        node = annotations.get("volume.kubernetes.io/selected-node")
        if not node or annotations.get("volume.kubernetes.io/storage-provisioner") != DRIVER:
            return
        if set(spec["accessModes"]) - {"ReadWriteOnce", "ReadWriteOncePod"}:
            raise OSError("capability at index 0 is not supported")
        storage_class = self._kube.call("GET", f"{STORAGE}/storageclasses/{spec['storageClassName']}")
        parameters = storage_class.get("parameters", {})
        labels = self._labels | _labels(parameters.get("labels", ""))
        labels |= {"pv-name": name, "pvc-name": metadata["name"], "pvc-namespace": metadata["namespace"]}
        location = self._kube.call("GET", f"/api/v1/nodes/{node}")["metadata"]["labels"].get(f"{DRIVER}/location")
        order = {"name": name, "size": gigabytes(spec["resources"]["requests"]["storage"]), "location": location}
        found = self._hetzner.call("GET", f"/volumes?name={name}")["volumes"]
        volume = found[0] if found else self._act("/volumes", order | {"labels": labels})["volume"]
        source = {"driver": DRIVER, "volumeHandle": str(volume["id"])}
        source["fsType"] = parameters.get("csi.storage.k8s.io/fstype", "ext4")
        if secret := parameters.get("csi.storage.k8s.io/node-publish-secret-name"):
            namespace = parameters["csi.storage.k8s.io/node-publish-secret-namespace"]
            source["nodePublishSecretRef"] = {"name": secret, "namespace": namespace}
        near = {"matchExpressions": [{"key": f"{DRIVER}/location", "operator": "In", "values": [location]}]}
        persistent = {
            **{field: spec[field] for field in ("accessModes", "storageClassName", "volumeMode")},
            "capacity": {"storage": f"{volume['size']}Gi"},
            "claimRef": {field: metadata[field] for field in ("namespace", "name", "uid")},
            "csi": source,
            "nodeAffinity": {"required": {"nodeSelectorTerms": [near]}},
            "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        }
        head = {"name": name, "annotations": {PROVISIONED_BY: DRIVER}}
        self._kube.call("POST", VOLUMES, {"metadata": head, "spec": persistent})

    def _grow(self, claim, volume):
        size = gigabytes(claim["spec"]["resources"]["requests"]["storage"])
        if size <= gigabytes(volume["spec"]["capacity"]["storage"]):
            return
        if self._at_hetzner(volume)["size"] < size:
            self._act(f"/volumes/{volume['spec']['csi']['volumeHandle']}/actions/resize", {"size": size})
        larger = {"storage": f"{size}Gi"}
        status = {"allocatedResources": larger, "allocatedResourceStatuses": {"storage": "NodeResizePending"}}
        self._kube.patch(f"{_path_of(claim)}/status", {"status": status})
        self._kube.patch(f"{VOLUMES}/{volume['metadata']['name']}", {"spec": {"capacity": larger}})

    def _attach(self, attachment, volume):
        if attachment["status"]["attached"]:
            return
        path = f"{STORAGE}/volumeattachments/{attachment['metadata']['name']}"
        drivers = self._kube.call("GET", f"{STORAGE}/csinodes/{attachment['spec']['nodeName']}")["spec"]["drivers"]
        if not (server := next((each["nodeID"] for each in drivers or [] if each["name"] == DRIVER), None)):
            raise OSError(f"CSINode does not contain driver {DRIVER}")
        self._kube.patch(path, {"metadata": {"finalizers": [UNTIL_DETACHED], "annotations": {NODE_ID: server}}})
        self._set_finalizer(volume, UNTIL_DETACHED, is_wanted=True)
        if not (found := self._at_hetzner(volume)):
            raise OSError("failed to publish volume: volume not found")
        if found["server"] not in (None, int(server)):
            raise OSError("failed to publish volume: volume is attached")
        if not found["server"]:
            self._act(f"/volumes/{found['id']}/actions/attach", {"server": int(server)})
        status = {"attached": True, "attachmentMetadata": {"devicePath": found["linux_device"]}, "attachError": None}
        self._kube.patch(f"{path}/status", {"status": status})

    def _detach(self, attachment, volume):
        """As the real driver does, it asks neither whether the server runs nor whether it has the volume mounted."""
        found, metadata = self._at_hetzner(volume), attachment["metadata"]
        if found and str(found["server"]) == metadata.get("annotations", {}).get(NODE_ID):
            self._act(f"/volumes/{found['id']}/actions/detach", {})
        self._kube.patch(f"{STORAGE}/volumeattachments/{metadata['name']}", {"metadata": {"finalizers": None}})

    def _release(self, volume):
        metadata, phase = volume["metadata"], volume["status"].get("phase")
        if "deletionTimestamp" in metadata:
            self._set_finalizer(volume, UNTIL_DETACHED, is_wanted=False)
        is_ours = metadata.get("annotations", {}).get(PROVISIONED_BY) == DRIVER
        goes_with_its_claim = is_ours and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
        is_deleted = goes_with_its_claim and phase == "Released"
        if is_deleted:
            self._hetzner.call("DELETE", f"/volumes/{volume['spec']['csi']['volumeHandle']}", allow=[404])
            self._kube.call("DELETE", f"{VOLUMES}/{metadata['name']}", allow=[404])
        self._set_finalizer(volume, UNTIL_DELETED, is_wanted=goes_with_its_claim and not is_deleted)

    def _set_finalizer(self, volume, finalizer, *, is_wanted):
        if is_wanted != (finalizer in volume["metadata"].get("finalizers", [])):
            change = {"finalizers" if is_wanted else "$deleteFromPrimitiveList/finalizers": [finalizer]}
            self._kube.patch(f"{VOLUMES}/{volume['metadata']['name']}", {"metadata": change}, "strategic")

    def _at_hetzner(self, volume):
        return (self._hetzner.get(f"/volumes/{volume['spec']['csi']['volumeHandle']}") or {}).get("volume")

    def _act(self, path, body):
        reply = self._hetzner.call("POST", path, body)
        action = reply["action"]
        while action["status"] == "running":
            time.sleep(0.3)
            action = self._hetzner.call("GET", f"/actions/{action['id']}")["action"]
        if action["error"]:
            raise OSError(action["error"]["message"])
        return reply


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    every(1, Controller(os.environ, Kube.in_a_pod()).reconcile)
    threading.Event().wait()
