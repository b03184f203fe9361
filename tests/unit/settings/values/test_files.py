"""Manifests, charts' values and nodes' files that come from files of the project."""

import json

import pulumi
import pytest

from kube_hetzner import K3sBootstrap, SettingsError
from kube_hetzner.engine.project_files import read_project_file
from kube_hetzner.gate.contents.survey import Contents
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.values.manifests import identity_of
from tests.unit.graph import build, run
from tests.unit.secrecy import plain_part

OBJECT = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  page: |\n    caf\u00e9\n"
CHART = {"chart": "oci://charts.test/shop", "version": "1.0.0"}
IN_A_FILE = {"manifests": {"m": {"file": "given"}}}


@pytest.fixture(autouse=True)
def given(tmp_path, monkeypatch):
    """A file in a project that is not the working directory."""
    monkeypatch.setattr(pulumi, "get_root_directory", lambda: str(tmp_path))
    return tmp_path / "given"


def parse(settings):
    return run(lambda: Settings.parse(settings, project=read_project_file)).result


def node_file(**file):
    return {"node_setup": {"files": {"/etc/a": file}}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_manifest_as_windows_saves_it(given, encoding):
    given.write_text(OBJECT, encoding, newline="\r\n")
    assert parse(IN_A_FILE).manifests["m"].objects[0]["data"] == {"page": "caf\u00e9\n"}


def test_a_plugin_finds_the_project_above_its_working_directory(given, monkeypatch):
    given.write_text("found")
    given.with_name("Pulumi.yaml").touch()
    given.with_name("src").mkdir()
    monkeypatch.chdir(given.with_name("src"))
    monkeypatch.setattr(pulumi, "get_root_directory", lambda: None)
    assert read_project_file("given") == b"found"


def test_moving_text_to_files_changes_no_resource(given, messages):
    given.write_text(OBJECT, "utf-8-sig", newline="\r\n")
    before = build({"manifests": {"m": OBJECT}} | node_file(content=OBJECT))
    after = build(IN_A_FILE | node_file(file="given"), state=before.checkpoint)
    was, now = (graph["ConfigMap", "c-manifest/a"].request for graph in (before, after))
    assert (now.object, now.provider, now.parent) == (was.object, was.provider, was.parent)
    assert after["Command", "c-found"].files["setup/0/files/0000/content"] == OBJECT
    assert [each for each in messages if "node_setup" in each] == []


def test_the_gate_and_the_preview_see_an_edit_of_the_file(given, messages):
    given.write_text(OBJECT, "utf-8")
    state = build(IN_A_FILE).checkpoint
    given.write_text(OBJECT.replace("name: a", "name: b"), "utf-8")
    with pytest.raises(SettingsError, match="manifests: this edit deletes from the cluster"):
        build(IN_A_FILE, state=state, contents=Contents(silence="the API does not answer"))
    build(IN_A_FILE, state=state)
    assert any("manifests.m changes, and is still given (1 object)" in each for each in messages)


def test_the_namespace_goes_to_the_objects_that_can_have_one_and_name_none(given):
    def thing(version, kind, spec=None, **metadata):
        return json.dumps({"apiVersion": version, "kind": kind, "metadata": {"name": "a", **metadata}, "spec": spec})

    definition = {"group": "shop.test", "scope": "Cluster", "names": {"kind": "Region"}}
    things = [
        *(thing("v1", "Service"), thing("v1", "Secret", namespace="own"), thing("shop.test/v1", "Order")),
        *(thing("shop.test/v1", "Region"), thing("rbac.authorization.k8s.io/v1", "ClusterRole")),
        thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", definition),
    ]
    given.write_text("\n---\n".join(things))
    objects = parse({"manifests": {"m": {"file": "given", "namespace": "shop"}}}).manifests["m"].objects
    assert [identity_of(each).namespace for each in objects] == ["shop", "own", "shop", "", "", ""]


def test_a_file_may_be_secret_as_a_whole(given):
    given.write_text(OBJECT, "utf-8")
    assert build({"manifests": {"m": {"file": "given", "secret": True}}})["ConfigMap", "c-manifest/a"].is_secret("data")


@pytest.mark.parametrize("more", ["", "kind: Secret\n"])
def test_values_from_a_file_are_secret_and_those_of_the_settings_win(given, messages, more):
    given.write_text(f"db: {{dsn: hunter2, port: 1}}\nsure: y\nmany: 1e3\n---\nlater: hunter2\n{more}")
    values = {"values_file": "given", "values": {"db": {"port": 2}, "own": 3}}
    graph = build({"charts": {"shop": CHART | values}, "addons": {"traefik": values}}, state=build().checkpoint)
    wanted = {"db": {"dsn": "hunter2", "port": 2}, "sure": True, "many": 1000, "later": "hunter2", "own": 3}
    for release in (graph["Release", "c-chart-shop"], graph["Release", "c-traefik"]):
        assert release.inputs["values"].items() >= wanted.items()
        assert "hunter2" not in plain_part(release.request)
    assert "ports" in graph["Release", "c-traefik"].inputs["values"]
    assert any("addons.traefik.values" in each and "[secret]" in each for each in messages)
    assert not any("hunter2" in each for each in messages)


def test_a_secret_among_values_in_the_settings_is_kept_one():
    values = {"extraObjects": [{"kind": "Secret", "stringData": {"dsn": "hunter2"}}]}
    assert build({"charts": {"shop": CHART | {"values": values}}})["Release", "c-chart-shop"].is_secret("values")


@pytest.mark.parametrize(("text", "marks"), [("-----BEGIN EC PRIVATE KEY-----", {}), ("token", {"secret": True})])
def test_a_secret_file_never_goes_into_an_autoscaled_nodes_user_data(given, text, marks):
    given.write_text(text)
    with pytest.raises(SettingsError, match="node_setup: holds a secret"):
        build(node_file(file="given", **marks) | {"node_pools": {"burst": {"autoscale": {"min": 0, "max": 1}}}})


def test_hosts_of_the_users_own_get_a_file_too(given):
    given.write_text("from a file")
    key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"
    host = {"address": "192.0.2.1", "private_address": "10.0.0.2", "host_key": key, "private_key": "PRIVATE KEY-----"}
    graph = run(lambda: K3sBootstrap("own", {"control_planes": {"a": host}} | node_file(file="given")))
    assert graph["Command", "own-found"].files["setup/0/files/0000/content"] == "from a file"


@pytest.mark.parametrize(
    ("settings", "content", "words"),
    [
        (IN_A_FILE, None, "manifests.m: given does not exist"),
        (IN_A_FILE, b"", "manifests.m: given: holds no object"),
        (IN_A_FILE, b"a: 1\nb: caf\xe9\n", "manifests.m: given: its line 2 has a control character, or bytes that"),
        (IN_A_FILE, b"#" * (2**23 + 1), "manifests.m: given is larger than 8 MiB"),
        ({"manifests": {"m": {"file": "."}}}, None, "manifests.m: . is not a file"),
        ({"manifests": {"m": {"file": "https://example.com/a.yaml"}}}, None, "Download it into the project"),
        ({"manifests": {"m": {"namespace": "a"}}}, None, "manifests.m.file: is required"),
        ({"manifests": {"m": {"file": "given", "namespce": "a"}}}, None, "Did you mean namespace?"),
        ({"addons": {"ccm": {"values_file": "given"}}}, None, "addons.ccm.values: given does not exist"),
        ({"charts": {"a": CHART | {"values_file": "given"}}}, b"- a", "given: holds no Helm values"),
        (node_file(file="given"), b"\x1f\x8b\0", "given: is not text in UTF-8"),
        (node_file(file="given", content=""), b"", "content: cannot be set beside file"),
        (node_file(mode="0600"), None, "content: is required, unless file is set"),
        (node_file(file="given"), b"a" * (2**20 + 1), "node_setup: takes 1024 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_is_refused_with_its_setting(given, settings, content, words):
    if content is not None:
        given.write_bytes(content)
    with pytest.raises(SettingsError) as refused:
        build(settings)
    assert words in str(refused.value)
