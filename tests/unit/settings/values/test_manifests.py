import json

import pytest

from kube_hetzner import K3sCluster, SettingsError
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.values.reading import MaybeSecret
from tests.unit.graph import build, run
from tests.unit.secrecy import plain_part

CLEAN = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
OBJECT = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": {"password": "aHVudGVyMg=="}}
EXPORT = SECRET | {
    "metadata": {
        "name": "login",
        "annotations": dict.fromkeys(
            ["kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original"], json.dumps(SECRET)
        ),
        "creationTimestamp": "2026-01-31T12:00:00Z",
        "managedFields": [{"manager": "kubectl-client-side-apply"}],
        "ownerReferences": [{"kind": "Certificate", "name": "login", "uid": "2"}],
        "resourceVersion": "7",
        "uid": "1",
    },
    "status": {},
}


def objects_in(text):
    return Settings.parse({"manifests": {"m": text}}).manifests["m"].objects


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        f"---\n# A comment.\n---\n{CLEAN}...\n---\n",
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [OBJECT]}),
        json.dumps({"kind": "List", "items": [{"kind": "List", "items": [OBJECT]}, {"kind": "List", "items": None}]}),
        json.dumps({"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}]}),
        json.dumps(OBJECT, indent="\t") + json.dumps({"kind": "List", "items": []}),
        CLEAN.replace(": ", ":\t"),
    ],
)
def test_a_manifest_as_people_save_it(text):
    assert objects_in(text) == [OBJECT]


def test_values_are_read_as_kubectl_reads_them():
    [thing] = objects_in(CLEAN + "data: {day: 2026-01-31, time: 12:30, sign: =, mode: 0644, on_: yes, 80: 1.5}")
    assert thing["data"] == {"day": "2026-01-31", "time": "12:30", "sign": "=", "mode": 420, "on_": True, "80": 1.5}


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1e+06", 10**6), ("0o644", 420), ("y", "y"), ("12e34", "12e34"), ("!!binary aGk=", "hi"), ("<<", "<<")],
)
def test_a_value_that_pyyaml_reads_otherwise(typed, value):
    assert objects_in(f"{CLEAN}spec: {typed}")[0]["spec"] == value


def test_json_may_escape_any_character():
    assert objects_in(json.dumps(OBJECT | {"data": {"a": "\U0001f600"}}))[0]["data"] == {"a": "\U0001f600"}


def test_a_kind_that_only_sounds_like_a_list_is_an_object():
    assert objects_in(CLEAN.replace("ConfigMap", "AccessList"))[0]["kind"] == "AccessList"


def test_a_deep_definition_reaches_pulumi_whole():
    spec = json.loads('{"a": ' * 99 + "1" + "}" * 99)
    assert build({"manifests": {"m": f"{CLEAN}spec: {spec}"}})["ConfigMap", "c-manifest/a"].inputs["spec"] == spec


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{CLEAN}spec: {'[' * 100}{']' * 100}", "its line 5 is nested more than 100 levels"),
        ('{"a": ' * 101 + "1" + "}" * 101, "it is nested more than 100 levels"),
        (json.dumps({"a": [0] * 250_000}), "it is past the limit of 250,000 keys and values"),
        ('{"a": 1,\n"a": 2}', "its line 2 repeats a key"),
        (f"{CLEAN}spec: !vault hunter2", "its line 5 has a tag"),
        (f"{CLEAN}spec: !!int hunter2", "its line 5 has a value that does not fit"),
        (f"{CLEAN}spec: .inf", "its line 5 has a number that JSON cannot hold"),
        (f"{CLEAN}spec: *hunter2", "its line 5 has an alias with no anchor"),
        (CLEAN + "spec: {{ .Values.hunter2 }}", "its line 5 has a mapping or a list as a key"),
        (f"{CLEAN}spec: \x1b[0mhunter2", "its line 5 has a control character"),
        (CLEAN + "sops: {mac: hunter2}", "encrypted with SOPS"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_refusal_names_its_cause_and_quotes_nothing(text, words):
    with pytest.raises(SettingsError) as refused:
        objects_in(text)
    assert words in str(refused.value)
    assert "hunter2" not in str(refused.value)


def test_what_the_cluster_has_added_to_an_export_is_dropped():
    assert objects_in(json.dumps(EXPORT)) == [SECRET]


@pytest.mark.parametrize(
    "text", [EXPORT, {"kind": "List", "items": [EXPORT]}, EXPORT | {"kind": "Wrapper", "data": EXPORT}]
)
def test_no_copy_of_a_secret_is_plain_in_the_state(text):
    graph = build({"manifests": {"m": json.dumps(text)}})
    [request] = [each.request for each in graph.resources.values() if each.request.name == "c-manifest/login"]
    assert "aHVudGVyMg" in str(request.object)
    assert "aHVudGVyMg" not in plain_part(request)
    assert list(request.additionalSecretOutputs) == ["metadata"]


def test_the_annotations_in_a_secret_manifest_are_secret():
    text = MaybeSecret(CLEAN + "  annotations: {hook: hunter2}")
    request = build({"manifests": {"m": text}})["ConfigMap", "c-manifest/a"].request
    assert "hunter2" in str(request.object)
    assert "hunter2" not in plain_part(request)


def test_a_state_that_holds_a_copy_is_named_and_its_removal_does_not_show_it(messages):
    settings = {"manifests": {"m": json.dumps(EXPORT)}}
    state = build(settings).checkpoint
    assert not build(settings, state=state)["Secret", "c-manifest/login"].request.hideDiffs
    assert not any("unencrypted" in each for each in messages)
    next(each for each in state if each["urn"].endswith("/login"))["inputs"]["metadata"] = EXPORT["metadata"]
    assert list(build(settings, state=state)["Secret", "c-manifest/login"].request.hideDiffs) == ["metadata"]
    assert any("the state holds the Secret login unencrypted" in each for each in messages)


def test_objects_wait_for_the_charts_and_for_their_namespace_and_a_secret_stays_one():
    text = "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: n1}, stringData: {a: b}}\n---\n"
    text += "{apiVersion: v1, kind: Namespace, metadata: {name: n1}}"
    graph = build({"manifests": {"m": text}, "charts": {"x": {"chart": "oci://charts.test/x", "version": "1.0.0"}}})
    secret = graph["Secret", "c-manifest/n1/s"]
    assert {"c-chart-x", "c-manifest/n1"} <= graph.waits_for(secret)
    assert secret.is_secret("stringData")


@pytest.mark.parametrize("key", ["manifests", "manifest"])
def test_a_programs_own_key_of_that_name_stays_its_own(key):
    graph = run(K3sCluster.from_config, project="shop", config={f"shop:{key}": "./k8s"})
    assert graph.of("Server")
