"""One claim's way from the old cluster to the new, and the objects that the new cluster gets for it."""

import re
from dataclasses import dataclass
from typing import Any

from ...diagnosis.copies import name_of
from ...inspection.answers import Record

DRIVER = "csi.hetzner.cloud"
LOCATION = f"{DRIVER}/location"
SECRETS_NAMESPACE = "kube-system"
# Kubernetes, kubectl and Pulumi write these about the claim's life in its own cluster.
_BOOKKEEPING = r"(pv|volume|volume\.beta|kubectl)\.kubernetes\.io/.*|pulumi\.com/.*"


def handle_of(volume: Record) -> str | None:
    """Returns the id of a PersistentVolume's volume at Hetzner, or None for any other kind of storage."""
    source = volume["spec"].get("csi") or {}
    return str(source["volumeHandle"]) if source.get("driver") == DRIVER else None


@dataclass(frozen=True)
class Move:
    old_claim: Record
    old_volume: Record  # The claim's PersistentVolume.
    at_hetzner: Record | None  # None if the new cluster's project has no such volume.
    new_claim: Record | None  # What the new cluster has under the claim's name.
    new_volume: Record | None  # The new cluster's PersistentVolume for the same volume at Hetzner.

    @property
    def name(self) -> str:
        return name_of(self.old_claim)

    @property
    def namespace(self) -> str:
        return str(self.old_claim["metadata"]["namespace"])

    @property
    def volume_name(self) -> str:
        return str(self.new_volume["metadata"]["name"]) if self.new_volume else f"imported-{handle_of(self.old_volume)}"

    @property
    def is_done(self) -> bool:
        return bool(self.new_volume and self.new_claim and self.new_claim["spec"].get("volumeName") == self.volume_name)

    @property
    def old_secret(self) -> Record | None:
        """Returns the name and namespace of the Secret with the passphrase, if the volume is encrypted."""
        reference: Record | None = self.old_volume["spec"]["csi"].get("nodePublishSecretRef")
        return reference

    def volume(self) -> dict[str, Any]:
        """Returns the PersistentVolume. It is reserved for the claim, and outlives it."""
        assert self.at_hetzner
        old, claim = self.old_volume["spec"], self.new_claim or self.old_claim
        source = {
            key: value for key, value in old["csi"].items() if key in ("driver", "volumeHandle", "fsType", "readOnly")
        }
        if self.old_secret:
            source["nodePublishSecretRef"] = {"namespace": SECRETS_NAMESPACE, "name": self.volume_name}
        place = {"key": LOCATION, "operator": "In", "values": [self.at_hetzner["location"]["name"]]}
        spec = {
            **{key: old[key] for key in ("accessModes", "capacity", "mountOptions", "volumeMode") if key in old},
            "storageClassName": claim["spec"].get("storageClassName", ""),
            "persistentVolumeReclaimPolicy": "Retain",
            "claimRef": {key: claim["metadata"][key] for key in ("namespace", "name")},
            "csi": source,
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [place]}]}},
        }
        # Without the annotation, the driver would not delete the volume even if the user asked for that.
        return {
            "metadata": {"name": self.volume_name, "annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}},
            "spec": spec,
        }

    def claim(self) -> dict[str, Any]:
        """Returns the claim. It keeps the labels and annotations by which Helm knows it as a release's own."""
        old, spec = self.old_claim["metadata"], self.old_claim["spec"]
        notes = {key: text for key, text in old.get("annotations", {}).items() if not re.fullmatch(_BOOKKEEPING, key)}
        return {
            "metadata": {"name": old["name"], "labels": old.get("labels", {}), "annotations": notes},
            "spec": {
                **{key: spec[key] for key in ("accessModes", "resources", "volumeMode") if key in spec},
                "storageClassName": spec.get("storageClassName", ""),
                "volumeName": self.volume_name,
            },
        }
