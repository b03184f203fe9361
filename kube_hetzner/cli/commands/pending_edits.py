"""Finds the edits that a user has made and not yet applied, in what `pulumi preview --json` prints."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ...common.names import SETTINGS_HEADING
from ...state.names import PROVIDER, SETTINGS
from ...state.stored import logical_name
from ..stack.pulumi_cli import Resource

Step = Mapping[str, Any]

MAX_LISTED_RESOURCES = 20
# What a preview prints in place of a value that it does not know yet, and in place of a secret.
UNKNOWN, SECRET = "04da6b54-80e4-46f7-96ec-b56ff0331ba9", "[secret]"
OUTCOMES = {
    "create": "created",
    "update": "updated",
    "replace": "replaced",
    "delete": "deleted",
    "import": "imported",
    "import-replacement": "replaced",
}


def pending_edits(
    preview: Mapping[str, Any], cluster_urn: str, state: Sequence[Resource], replacing: Collection[str]
) -> list[str]:
    """Returns a sentence for each changed setting of any cluster, and for each changed resource outside this cluster.

    `replacing` are the logical names of the servers that are meant to be ordered anew.
    """
    changes = _Changes(preview, cluster_urn, state)
    resources = [*changes.edited_servers(replacing), *changes.edited_resources()]
    if (more := len(resources) - MAX_LISTED_RESOURCES) > 0:
        resources[MAX_LISTED_RESOURCES:] = [f"`pulumi preview` shows {more} more."]
    return [*_changed_settings(preview, cluster_urn), *resources]


def _changed_settings(preview: Mapping[str, Any], cluster_urn: str) -> Iterator[str]:
    for diagnostic in preview.get("diagnostics", []):
        heading, *lines = diagnostic.get("message", "").split("\n")
        if heading.removeprefix("warning: ").startswith(SETTINGS_HEADING):
            urn = diagnostic.get("urn", cluster_urn)
            place = "" if urn == cluster_urn else f"In the cluster {logical_name(urn)}, "
            yield from (place + line.removeprefix("  - ") for line in lines if line.startswith("  - "))


class _Changes:
    """The steps of a preview that change something."""

    def __init__(self, preview: Mapping[str, Any], cluster_urn: str, state: Sequence[Resource]) -> None:
        self._cluster = cluster_urn
        steps = preview.get("steps", [])
        self._parents = {each.urn: each.parent for each in state}
        for step in steps:
            self._parents[step["urn"]] = (step.get("newState") or step.get("oldState") or {}).get("parent", "")
        # A resource that a failed replacement has left behind is deleted by any `up`, and is nobody's edit.
        self._steps = {step["urn"]: step for step in steps if step["op"] in OUTCOMES and not _is_leftover(step)}
        self._is_unfinished = any(self._is_of_the_cluster(step["urn"]) for step in steps if step["op"] in OUTCOMES)
        own = (urn for urn, step in self._steps.items() if step["op"] == "create" and self._is_of_the_cluster(urn))
        created = {logical_name(urn).removeprefix(logical_name(cluster_urn)) for urn in own}
        self._lacks_settings_record = f"-{SETTINGS}" in created
        # The provider for the user's resources is among the last things that a first `up` makes.
        self._is_in_its_first_up = self._lacks_settings_record and f"-{PROVIDER}" in created

    def edited_resources(self) -> Iterator[str]:
        for urn, step in self._steps.items():
            kinds = types_in(urn)
            # A Stash at the top of the stack, as ours are, only keeps a value in the state.
            is_bookkeeping = kinds in (["pulumi:pulumi:Stack"], ["pulumi:index:Stash"])
            if not (is_bookkeeping or self._is_of_the_cluster(urn) or self._only_follows_the_cluster(step)):
                yield describe_step(step)

    def edited_servers(self, replacing: Collection[str]) -> Iterator[str]:
        """Yields the servers that come or go unasked, if there is no record of settings, as in the first release."""
        if self._lacks_settings_record:
            for urn, step in self._steps.items():
                # A newer release may itself update a server, as for a label.
                comes_or_goes = types_in(urn)[-1].endswith(":Server") and step["op"] != "update"
                if comes_or_goes and self._is_of_the_cluster(urn) and logical_name(urn) not in replacing:
                    yield describe_step(step)

    def _is_of_the_cluster(self, urn: str) -> bool:
        return urn == self._cluster or (urn in self._parents and self._is_of_the_cluster(self._parents[urn]))

    def _only_follows_the_cluster(self, step: Step) -> bool:
        """Tells whether a step is only due to a failed `up`, which leaves the cluster's outputs unknown or new."""
        if not self._is_unfinished:
            return False
        old, new = step.get("oldState", {}), step.get("newState", {})
        provider_changes = (new or old).get("provider", "").rpartition("::")[0] in self._steps
        if step["op"] == "delete":
            # A chart or a group of manifests cannot list its objects while the kubeconfig is unknown.
            parent = old.get("parent", "")
            is_listed_by_parent = bool(parent) and types_in(parent)[-1].startswith("kubernetes:")
            return provider_changes and is_listed_by_parent and self._steps.get(parent, {}).get("op") != "delete"
        waits = any(urn in self._steps or self._is_of_the_cluster(urn) for urn in new.get("dependencies", []))
        if step["op"] == "create":
            return self._is_in_its_first_up and (provider_changes or waits or new.get("parent") in self._steps)
        if step["op"] not in ("update", "replace"):
            return False
        sources = new.get("propertyDependencies", {})
        derived = {name for name, urns in sources.items() if any(map(self._is_of_the_cluster, urns or []))}
        before, now = (
            {name: value for name, value in state.get("inputs", {}).items() if name not in derived}
            for state in (old, new)
        )
        return (provider_changes or waits) and not _differs(before, now, lacks_defaults=provider_changes)


def _differs(old: Any, new: Any, *, lacks_defaults: bool) -> bool:
    """Tells whether two inputs surely differ. A provider with unknown settings adds no defaults to new inputs."""
    if new in (UNKNOWN, SECRET) or old == SECRET or (lacks_defaults and new in (None, [], {})):
        return False
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_differs(old.get(key), new.get(key), lacks_defaults=lacks_defaults) for key in {*old, *new})
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return any(_differs(*pair, lacks_defaults=lacks_defaults) for pair in zip(old, new, strict=True))
    return bool(old != new)


def describe_step(step: Step) -> str:
    return f"{logical_name(step['urn'])} ({types_in(step['urn'])[-1]}) would be {OUTCOMES[step['op']]}."


def _is_leftover(step: Step) -> bool:
    return step["op"] == "delete" and bool(step.get("oldState", {}).get("delete"))


def types_in(urn: str) -> list[str]:
    """Returns the types of a resource's ancestors below the stack, and then its own."""
    return urn.split("::")[2].split("$")
