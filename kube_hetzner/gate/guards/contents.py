"""Refuses an edit of the manifests, charts or add-ons that would take data, or what is not its own, with it."""

import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...addons.wanted import CHART_PREFIX
from ...errors import Caution, Problem
from ...preview.setting_changes import listed
from ...settings.values.manifests import Identity
from ..contents.edits import Edits, name_objects, release_name
from ..contents.survey import CLAIM, Contents, LiveObject

IN_TWO_STEPS = "Take it out of the one place and run `up`, and then add it in the other."


class Deletion(NamedTuple):
    setting: str
    act: str  # Such as "taking out the Namespace shop".
    objects: Sequence[Identity]


def check_contents(edits: Edits, contents: Contents, changed: Collection[str]) -> Iterator[Problem]:
    """Judges the edits of releases and objects. `changed` are the paths of the settings that change."""
    yield from _check_releases(edits, contents)
    if contents.silence:
        yield from _refuse_unseen_losses(edits, contents.silence, changed)
    elif contents.is_known:
        deletions = [*_deletions(edits, contents)]
        deleted = {identity for deletion in deletions for identity in deletion.objects}
        for deletion in deletions:
            yield from _check_deletion(deletion, deleted, edits, contents)
        yield from _check_fixed_fields(edits, contents)


def held_fields(edits: Edits, contents: Contents) -> dict[Identity, Mapping[str, Any]]:
    """Returns the stored values to give Pulumi, so that it does not replace an object for what it has already."""
    return {each: fields for each, fields in edits.fixed_fields.items() if contents.silence or each in contents.specs}


def taken_over(edits: Edits, contents: Contents) -> list[str]:
    """Returns the new releases that somebody else may have installed, which we must therefore never uninstall."""
    installed = {child for child, record in contents.records.items() if record.status != "pending-install"}
    return [child for child in edits.new_releases if contents.silence or child in installed]


def _check_releases(edits: Edits, contents: Contents) -> Iterator[Problem]:
    setting_of = edits.wanted.setting_of
    former_owners = {name: child for child, name in edits.uninstalled.items()}
    if contents.has_foreign_velero:
        yield Problem(
            "backups.volumes.enabled",
            "would overwrite the password of a Velero that somebody else has installed. Leave this off, or save the "
            "Secret velero/velero-repo-credentials, uninstall that Velero, and delete the Secret.",
        )
    for child, name in edits.new_releases.items():
        if former := former_owners.get(name):
            message = f"is the release {name}, which this `up` would then uninstall as {setting_of(former)}."
            yield Problem(setting_of(child), f"{message} {IN_TWO_STEPS}")
        elif (record := contents.records.get(child)) and child.startswith(CHART_PREFIX):
            yield Caution(setting_of(child), f"this takes over the release {name}, with its history.")
        elif record and not record.is_of_an_addon:
            message = f"somebody else has installed the release {name}. Uninstall it, or leave this add-on off."
            yield Problem(setting_of(child), message)
    for child, stored in edits.leaving_releases.items():
        if stored.is_retained:
            name = release_name(stored)
            command = f"helm uninstall {name.name} --namespace {name.namespace}"
            yield Caution(setting_of(child), f"the release was taken over, so it stays. To remove it, run: {command}")


def _refuse_unseen_losses(edits: Edits, silence: str, changed: Collection[str]) -> Iterator[Problem]:
    settings = [edits.wanted.setting_of(child) for child in edits.uninstalled]
    edits_a_manifest = any(path.startswith("manifests.") for path in changed)
    settings += ["manifests"] if edits_a_manifest and (edits.leaving_objects or edits.fixed_fields) else []
    for setting in settings:
        message = f"this edit deletes from the cluster, and nobody can tell what would go with it, as {silence}."
        yield Problem(
            setting, f"{message} Undo the edit until the API answers. `kube-hetzner status` names the repair."
        )


def _deletions(edits: Edits, contents: Contents) -> Iterator[Deletion]:
    for child, name in edits.uninstalled.items():
        if name not in edits.wanted.releases.values():
            yield Deletion(edits.wanted.setting_of(child), f"uninstalling {name}", contents.uninstalled[child])
    for identity in edits.leaving_objects:
        yield Deletion("manifests", f"taking out the {identity}", [contents.kinds.exact(identity)])


def _check_deletion(deletion: Deletion, deleted: set[Identity], edits: Edits, contents: Contents) -> Iterator[Problem]:
    """Refuses a deletion that takes more with it than `deleted`, which is all that this run deletes on purpose."""
    setting, act, objects = deletion
    namespaces = {identity.name for identity in objects if identity.kind == "Namespace"}
    wanted = {contents.kinds.exact(identity): each.setting for identity, each in edits.wanted.objects.items()}
    if moved := [identity for identity in objects if identity in wanted]:
        message = f"{act} would delete {_name_losses(moved)}, which {wanted[moved[0]]} has now."
        yield Problem(setting, f"{message} {IN_TWO_STEPS}")
        return
    residents = {path for identity, path in wanted.items() if identity.namespace in namespaces}
    residents |= {
        edits.wanted.setting_of(k) for k, name in edits.wanted.releases.items() if name.namespace in namespaces
    }
    if residents:
        message = f"{act} would delete what {listed(sorted(residents))} has in {listed(sorted(namespaces))}."
        yield Problem(setting, f"{message} Put the Namespace back, or take those out too.")
        return

    owners = {(identity.namespace, identity.kind, identity.name) for identity in objects}
    volumes = [
        volume.identity
        for volume in contents.volumes
        if volume.identity in objects or any((volume.identity.namespace, *owner) in owners for owner in volume.owners)
    ]
    if volumes:
        message = f"{act} would delete {_name_losses(volumes)}, with the data."
        yield Problem(setting, f"{message} Put it back. If you do mean that, first run: {_delete(volumes)}")
    for holder in objects:
        inhabitants = contents.inhabitants.get(holder, [])
        if others := [each.identity for each in inhabitants if not _goes_anyway(each, holder, deleted, edits)]:
            message = f"{act} would delete {_name_losses(others)}, which the {holder.kind} {holder.name} holds."
            yield Problem(setting, f"{message} Put it back. If you do mean that, first run: {_delete([holder])}")


def _goes_anyway(thing: LiveObject, holder: Identity, deleted: set[Identity], edits: Edits) -> bool:
    """Returns whether the object would go anyway. In a Namespace, all but a claim are judged by their owners."""
    follows_its_owner = holder.kind == "Namespace" and bool(thing.owners) and thing.identity.kind != CLAIM
    is_a_leaving_record = (thing.identity.namespace, thing.release) in edits.uninstalled.values()
    return thing.identity in deleted or follows_its_owner or is_a_leaving_record


def _check_fixed_fields(edits: Edits, contents: Contents) -> Iterator[Problem]:
    for identity, live in contents.specs.items():
        setting, content = edits.wanted.objects[identity]
        spec = (content or {}).get("spec") or {}
        for field in (each for each in edits.fixed_fields[identity] if not _agrees(spec.get(each), live.get(each))):
            loss = "its load balancer and address" if identity.kind == "Service" else "its data"
            yield Problem(
                setting,
                f"spec.{field} of the {identity} cannot change, and a new {identity.kind} would not have {loss}. Put "
                f"it back. If you do mean that, first run: {_delete([contents.kinds.exact(identity)])}",
            )


def _agrees(wanted: Any, live: Any) -> bool:
    """Returns whether the manifest only spells out what the object has, but for Kubernetes' own defaults."""
    if isinstance(wanted, Mapping) and isinstance(live, Mapping):
        return all(_agrees(value, live.get(key)) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(wanted) == len(live) and all(map(_agrees, wanted, live))
    return bool(wanted == live)


def _name_losses(identities: Collection[Identity]) -> str:
    """Names every claim, and some of the other objects."""
    claims = [f"the {each}" for each in sorted(identities) if each.kind == CLAIM]
    return ", ".join(filter(None, [*claims, name_objects(each for each in sorted(identities) if each.kind != CLAIM)]))


def _delete(identities: Sequence[Identity]) -> str:
    """Returns commands that delete the objects without waiting, as a claim goes only after the pods that use it."""

    def command(identity: Identity) -> str:
        place = ["--namespace", identity.namespace] if identity.namespace else []
        return shlex.join(["kubectl", "delete", identity.kind.lower(), identity.name, *place, "--wait=false"])

    return " && ".join(map(command, identities))
