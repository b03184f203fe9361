"""How the releases and objects that the settings ask for differ from what the state holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ...addons.backups.velero import BUCKET_SECRET, PASSWORD_SECRET
from ...addons.helm.records import ReleaseName
from ...addons.user.manifests import stored_objects
from ...addons.user.origins import Origin, noted_origins
from ...addons.wanted import ADDON_CHILDREN, CHART_PREFIX, Wanted
from ...engine.scope import Scope
from ...preview.setting_changes import listed
from ...settings.values.manifests import Identity, identity_of
from ...state.stored import StoredResource

# The fields of `spec` that Kubernetes does not let change. For most, Pulumi would delete the object and make it again.
_FIXED_FIELDS = {
    "PersistentVolumeClaim": ("accessModes", "selector", "storageClassName", "volumeMode", "volumeName"),
    "PersistentVolume": ("csi", "fc", "flexVolume", "hostPath", "iscsi", "local", "nfs", "volumeMode"),
    "StatefulSet": ("podManagementPolicy", "revisionHistoryLimit", "selector", "serviceName", "volumeClaimTemplates"),
    "Service": ("clusterIP",),
}
# The ends of the logical names of the add-ons' own objects.
_ADDON_OBJECTS = ("hcloud", "hcloud-volume-passphrase", "hetzner-dns", "issuer", BUCKET_SECRET, PASSWORD_SECRET)


@dataclass(frozen=True)
class Edits:
    wanted: Wanted
    # Releases are listed by the end of their logical names. A release that changes its namespace is in both lists.
    new_releases: Mapping[str, ReleaseName]
    leaving_releases: Mapping[str, StoredResource]
    leaving_objects: Mapping[Identity, StoredResource]
    # For each object that would lose data or an address if it were made again: the stored values of the fixed fields
    # that the manifest now gives otherwise.
    fixed_fields: Mapping[Identity, Mapping[str, Any]]
    new_objects: Sequence[Identity] = ()  # The manifests' objects that Pulumi will try to create.
    retained_objects: Sequence[Identity] = ()  # Objects that leave the manifests, and stay in the cluster.
    origins: Mapping[Identity, Origin] = field(default_factory=dict)  # As the last run has noted them.

    @classmethod
    def of(cls, scope: Scope, wanted: Wanted) -> Self:
        children = {each.name.removeprefix(scope.name("")): each for each in scope.stored.of_kind("Release")}
        addons = ADDON_CHILDREN.values()
        releases = {name: each for name, each in children.items() if name in addons or name.startswith(CHART_PREFIX)}
        staying = {child for child, each in releases.items() if wanted.releases.get(child) == release_name(each)}

        in_manifests = stored_objects(scope)
        ours = [each for each in scope.stored.resources if each.name in map(scope.name, _ADDON_OBJECTS)]
        of_addons = {identity_of(each.inputs): each for each in ours if each.type.startswith("kubernetes:")}
        contents = {identity: each.content for identity, each in wanted.objects.items()}
        leaving = {identity: each for identity, each in in_manifests.items() if contents.get(identity) is None}
        retained = [identity for identity, each in leaving.items() if each.is_retained and not each.is_protected]
        leaving = {identity: each for identity, each in leaving.items() if identity not in retained}
        leaving |= {identity: each for identity, each in of_addons.items() if contents.get(identity, {}) is not None}

        fixed_fields = {
            identity: fields
            for identity, stored in in_manifests.items()
            if (content := contents.get(identity)) and (fields := _changed_fixed_fields(stored.inputs, content))
        }
        # An `up` that is killed while it replaces an object leaves the old object in the state, and marks it.
        lasting = {identity for identity, each in in_manifests.items() if not each.is_tainted}
        return cls(
            wanted=wanted,
            new_releases={child: name for child, name in wanted.releases.items() if child not in staying},
            leaving_releases={child: each for child, each in releases.items() if child not in staying},
            leaving_objects=leaving,
            fixed_fields=fixed_fields,
            new_objects=[identity for identity, content in contents.items() if content and identity not in lasting],
            retained_objects=retained,
            origins=dict.fromkeys(in_manifests.keys() - lasting, Origin.CREATED) | noted_origins(scope),
        )

    @property
    def uninstalled(self) -> dict[str, ReleaseName]:
        return {child: release_name(each) for child, each in self.leaving_releases.items() if not each.is_retained}


def name_objects(identities: Iterable[Identity]) -> str:
    return listed([f"the {identity}" for identity in identities])


def release_name(stored: StoredResource) -> ReleaseName:
    return ReleaseName(stored.inputs["namespace"], stored.inputs["name"])


def _changed_fixed_fields(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
    was, now = (spec if isinstance(spec := each.get("spec"), Mapping) else {} for each in (stored, wanted))
    has_something_to_lose = {
        "Service": was.get("type") == "LoadBalancer",
        "StatefulSet": (was.get("persistentVolumeClaimRetentionPolicy") or {}).get("whenDeleted") == "Delete",
    }
    fields = _FIXED_FIELDS.get(wanted["kind"], ()) if has_something_to_lose.get(wanted["kind"], True) else ()
    return {name: was.get(name) for name in fields if was.get(name) != now.get(name)}
