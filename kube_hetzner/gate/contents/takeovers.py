"""Decides what becomes of an object that a manifest names and that exists already, which Pulumi cannot create."""

import shlex
from collections.abc import Iterator

from ...addons.user.origins import Origin
from ...errors import Caution, Problem
from ...settings.values.manifests import Identity
from .edits import Edits, name_objects
from .survey import HAND_OVER, IN_EVERY_NAMESPACE, Contents

# Kubernetes and k3s make these, so they exist by the time that a new cluster gets its manifests.
_BUILT_IN = {
    *(Identity("", "Namespace", "", name) for name in ("default", "kube-system", "kube-public", "kube-node-lease")),
    Identity("", "ConfigMap", "kube-system", "coredns"),
    Identity("", "Service", "kube-system", "kube-dns"),
    Identity("apps", "Deployment", "kube-system", "coredns"),
}


def origins_of(edits: Edits, contents: Contents) -> dict[Identity, Origin]:
    """Returns the origins to note. An object is left out if nobody can tell, or if Pulumi has created it unnoted."""
    new = set(edits.new_objects)
    origins = {
        identity: _origin_of_new(identity, edits, contents) if identity in new else edits.origins.get(identity)
        for identity, wanted in edits.wanted.objects.items()
        if wanted.content
    }
    return {identity: origin for identity, origin in origins.items() if origin}


def check_takeovers(edits: Edits, contents: Contents) -> Iterator[Problem]:
    origins = origins_of(edits, contents)
    for identity in (each for each in contents.existing if each not in origins):
        place = ["--namespace", identity.namespace] if identity.namespace else []
        kind = f"{identity.kind.lower()}.{identity.group}".removesuffix(".")
        command = shlex.join(["kubectl", "annotate", kind, identity.name, *place, f"{HAND_OVER}=true"])
        yield Problem(
            edits.wanted.objects[identity].setting,
            f"the {identity} exists, and a Pulumi resource has made it, whose removal would delete it. Take it out of "
            f"the manifest. If no program has that resource any more, first run: {command}",
        )
    if taken := [each for each in contents.existing if origins.get(each) is Origin.TAKEN_OVER]:
        yield Caution("manifests", f"this takes over {name_objects(taken)}. What is taken over is never deleted.")
    if edits.retained_objects:
        left = name_objects(edits.retained_objects)
        yield Caution("manifests", f"this leaves {left} in the cluster, as what was taken over is never deleted.")
    # A refresh with `--run-program` stores the resources' options without seeing the state.
    forgotten = [each for each, stored in edits.leaving_objects.items() if not stored.is_retained]
    if at_risk := [each for each in forgotten if edits.origins.get(each) is Origin.TAKEN_OVER]:
        message = f"this would delete {name_objects(at_risk)}, as a refresh has made Pulumi forget the takeover."
        yield Problem("manifests", f"{message} Undo the edit and run `up`, and then make it again.")


def _origin_of_new(identity: Identity, edits: Edits, contents: Contents) -> Origin | None:
    noted, existing = edits.origins.get(identity), contents.existing.get(identity)
    if identity in _BUILT_IN or (not identity.group and (identity.kind, identity.name) in IN_EVERY_NAMESPACE):
        return Origin.TAKEN_OVER
    if existing and existing.is_pulumis and noted:
        return Origin.TAKEN_OVER if noted is Origin.TAKEN_OVER else Origin.ADOPTED
    if existing:
        return Origin.TAKEN_OVER if existing.is_handed_over or not existing.is_pulumis else None
    if contents.silence:
        return noted
    # Helm creates a release's namespace, and the charts come first.
    namespaces = {Identity("", "Namespace", "", each.namespace) for each in edits.wanted.releases.values()}
    return Origin.ADOPTED if identity in namespaces else Origin.CREATED
