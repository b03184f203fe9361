"""Objects that a manifest names and that exist already. Pulumi's plugin fails to create those, unless it may adopt."""

import json

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.gate.contents.survey import Contents, Existing
from kube_hetzner.settings.values.manifests import Identity
from tests.unit.graph import build

NOTE = Identity("", "ConfigMap", "shop", "note")
CHART = {"charts": {"shop": {"chart": "oci://charts.test/shop", "version": "1.0.0"}}}


def manifest(identity):
    metadata = {"name": identity.name, "namespace": identity.namespace}
    return {"manifests": {"m": json.dumps({"apiVersion": "v1", "kind": identity.kind, "metadata": metadata})}}


def has(manager, **annotations):
    metadata = {"managedFields": [{"manager": manager}], "annotations": annotations}
    return Contents(is_known=True, existing={NOTE: Existing.of(metadata)})


def fate(graph, identity=NOTE):
    """Whether the object's provider adopts it, and whether it is kept when it is taken out."""
    [request] = [each.request for each in graph.of(identity.kind).values()]
    provider = graph.resources[request.provider.rpartition("::")[0]]
    return "upsertExistingObjects" in provider.inputs, request.retainOnDelete


def entry_of_the_note(state):
    return next(each for each in state if each["urn"].endswith("/note"))


def test_a_new_object_is_created_only_after_its_origin_is_noted():
    graph = build(manifest(NOTE))
    assert fate(graph) == (False, False)
    assert "c-manifests-origins" in graph.waits_for(graph["ConfigMap", "c-manifest/shop/note"])


@pytest.mark.parametrize("was_replacing", [False, True])
def test_what_a_killed_up_has_left_is_adopted_and_stays_ours(was_replacing):
    state = build(manifest(NOTE)).checkpoint
    if was_replacing:
        entry_of_the_note(state)["pendingReplacement"] = True
    else:
        state.remove(entry_of_the_note(state))
    retry = build(manifest(NOTE), state=state, contents=has("pulumi-kubernetes"))
    assert fate(retry) == fate(build(manifest(NOTE), state=retry.checkpoint)) == (True, False)


@pytest.mark.parametrize(
    "contents", [has("kubectl-client-side-apply"), has("pulumi-kubernetes-1", **{"kube-hetzner/take-over": "true"})]
)
def test_somebody_elses_object_is_taken_over_and_never_deleted(contents, messages):
    first = build(manifest(NOTE), state=build().checkpoint, contents=contents)
    assert any("this takes over the ConfigMap shop/note" in each for each in messages)
    assert fate(first) == fate(build(manifest(NOTE), state=first.checkpoint)) == (True, True)
    build(state=first.checkpoint, contents=Contents(silence="the API does not answer"))
    assert any("this leaves the ConfigMap shop/note in the cluster" in each for each in messages)

    entry_of_the_note(first.checkpoint)["retainOnDelete"] = False
    with pytest.raises(SettingsError, match="a refresh has made Pulumi forget the takeover"):
        build(state=first.checkpoint)


def test_an_object_of_another_pulumi_resource_is_refused():
    with pytest.raises(SettingsError, match="kubectl annotate configmap note --namespace shop kube-hetzner/take-over"):
        build(manifest(NOTE), state=build().checkpoint, contents=has("pulumi-kubernetes-1"))


def test_nothing_is_adopted_or_noted_as_ours_while_the_api_is_silent():
    graph = build(manifest(NOTE), state=build().checkpoint, contents=Contents(silence="the API does not answer"))
    assert fate(graph) == (False, False)
    assert "c-manifests-origins" not in graph.of("Stash")
    assert build(manifest(NOTE), state=graph.checkpoint).resources.keys() == graph.resources.keys()


@pytest.mark.parametrize(
    ("identity", "is_kept"),
    [
        (Identity("", "Namespace", "", "shop"), False),
        (Identity("", "Namespace", "", "traefik"), False),
        (Identity("", "Namespace", "", "kube-system"), True),
        (Identity("", "ServiceAccount", "shop", "default"), True),
    ],
)
def test_what_helm_or_kubernetes_makes_in_the_first_up_is_adopted_in_it(identity, is_kept):
    graph = build(manifest(identity) | CHART)
    assert fate(graph, identity) == (True, is_kept)
    [thing] = graph.of(identity.kind).values()
    assert {"c-chart-shop", "c-kubernetes"} <= graph.waits_for(thing)
