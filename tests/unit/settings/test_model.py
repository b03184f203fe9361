import json

import jsonschema
import pytest
import yaml

import kube_hetzner
from kube_hetzner import SettingsError
from kube_hetzner.common import keys
from kube_hetzner.engine.environment import read_file
from kube_hetzner.settings.model import AddonsSettings, BootstrapSettings, Settings
from kube_hetzner.settings.pools import plan_pools
from tests.lab.places import CHECKOUT
from tools.definitions import args_name, sections, settings_of
from tools.settings import generated

BUCKET = {"bucket": "b", "access_key": "a", "secret_key": "s"}
SPELLINGS = [
    (
        {"controlPlane": {"serverType": "CX33", "count": "3"}},
        {"control_plane": {"server_type": "cx33", "count": 3}},
    ),
    ({"k3sVersion": "1.36.4+k3s1\n"}, {"k3s_version": "v1.36.4+k3s1"}),
    ({"location": " NBG1 ", "api": None}, {}),
    (
        {"api": {"loadBalancer": "true", "tlsSans": "A.example."}},
        {"api": {"load_balancer": True, "tls_sans": ["a.example"]}},
    ),
    ({"firewall": {"sshSources": "198.51.100.4"}}, {"firewall": {"ssh_sources": ["198.51.100.4/32"]}}),
    ({"drainTimeout": "1h 30m"}, {"drain_timeout": "5400s"}),
    ({"nodePools": {"a": None}}, {"node_pools": {"a": {"count": 1}}}),
    ({"controlPlane": {"labels": {"n": 1, "b": True}}}, {"control_plane": {"labels": {"n": "1", "b": "true"}}}),
    ({"protect": " True\n", "generation": " 2\n"}, {"protect": True, "generation": 2}),
    ({"network": {"cni": "Cilium", "existingId": 42}}, {"network": {"cni": "cilium", "existing_id": "42"}}),
    ({"addons": {"csi": {"reclaimPolicy": "retain"}}}, {"addons": {"csi": {"reclaim_policy": "Retain"}}}),
    (
        {"addons": {"kured": {"days": "Saturday", "timeZone": "europe/berlin"}}},
        {"addons": {"kured": {"days": ["sa"], "time_zone": "Europe/Berlin"}}},
    ),
    (
        {"firewall": {"extraRules": {"protocol": "UDP", "port": "80 - 90", "sources": "::/0"}}},
        {"firewall": {"extra_rules": [{"protocol": "udp", "port": "80-90", "sources": ["::/0"]}]}},
    ),
    ({"nodeSetup": {"commands": "a\r\nb\r\n"}}, {"node_setup": {"commands": ["a\nb"]}}),
    ({"k3sConfig": {"--kubelet-arg": "v=2\n"}}, {"k3s_config": {"kubelet-arg": "v=2"}}),
    (
        {"backups": {"s3": BUCKET | {"endpoint": "https://S3.example.com/", "secret_key": "s\n"}}},
        {"backups": {"s3": BUCKET | {"endpoint": "s3.example.com"}}},
    ),
    (
        {"restore": {"snapshot": "a", "k3sToken": f"K10{'a' * 64}::server:{'b' * 64}\n"}},
        {"restore": {"snapshot": "a", "k3s_token": "b" * 64}},
    ),
]


@pytest.mark.parametrize(("written", "clean"), SPELLINGS)
def test_spellings_of_the_same_settings(written, clean):
    assert Settings.parse(written).model_dump(warnings=False) == Settings.parse(clean).model_dump(warnings=False)


def test_users_own_keys_are_not_respelled():
    settings = Settings.parse({"controlPlane": {"labels": {"myLabel": "A"}}, "addons": {"ccm": {"values": {"aB": 1}}}})
    assert settings.control_plane.labels == {"myLabel": "A"}
    assert settings.addons.ccm.values == {"aB": 1}


@pytest.mark.parametrize(
    ("pools", "schedulable", "ingress"),
    [
        ({}, True, ["control-plane"]),
        ({"a": {"count": 0}}, True, ["control-plane", "a"]),
        ({"a": {"taints": "gpu:NoSchedule"}}, True, ["control-plane"]),
        ({"b": {}, "a": {}}, False, ["a", "b"]),
    ],
)
def test_the_control_plane_runs_workloads_unless_another_node_can(pools, schedulable, ingress):
    plan = plan_pools(Settings.parse({"node_pools": pools}))
    assert (not plan[0].taints) == schedulable
    assert [pool.name for pool in plan if pool.ingress] == ingress


def test_the_types_the_schema_and_the_manual_follow_the_model():
    assert [path.name for path, content in generated().items() if path.read_text("utf-8") != content] == []


def test_no_description_is_a_fragment_or_leans_on_its_neighbour():
    def is_whole(text):
        return len(text.split()) >= 6 and text.endswith(".") and "Likewise" not in text

    assert [
        each.name for section in sections() for each in settings_of(section) if not is_whole(each.description)
    ] == []


def test_every_type_that_a_user_can_nest_is_exported():
    def nested(section):
        inner = (setting.kind.section for setting in settings_of(section) if setting.kind.section)
        return {args_name(section)}.union(*map(nested, inner))

    types = {name for section in (Settings, BootstrapSettings, AddonsSettings) for name in nested(section)}
    assert {name for name in kube_hetzner.__all__ if name.endswith("Args")} == types


def schema_errors(config):
    schema = json.loads((CHECKOUT / "stacks/schema.json").read_text())
    stack = {"config": {key if ":" in key else f"kube-hetzner:{key}": value for key, value in config.items()}}
    return list(jsonschema.Draft7Validator(schema).iter_errors(stack))


def test_the_schema_takes_our_stack_files_and_every_spelling():
    for file in CHECKOUT.glob("stacks/Pulumi.*.yaml"):
        assert schema_errors(yaml.safe_load(file.read_text())["config"] | {"hcloud:token": {"secure": "x"}}) == []
    assert [error for written, _ in SPELLINGS for error in schema_errors(written)] == []


@pytest.mark.parametrize("config", [{"locaton": "a"}, {"api": {"hostnam": "a"}}, {"nodePools": {"a": {"count": []}}}])
def test_the_schema_marks_a_mistake(config):
    assert schema_errors(config)


@pytest.mark.parametrize("saved", ["{}\n", "{}\r\n", "\ufeff{} me@laptop\r\n\r\n"])
def test_a_public_key_by_its_path(tmp_path, monkeypatch, saved):
    key = keys.ssh_public_key(keys.new_ssh_key())
    (tmp_path / "id.pub").write_bytes(saved.format(key).encode())
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for given in ("~/id.pub", "id.pub", f" {tmp_path}/id.pub\n", saved.format(key)):
        [read] = Settings.parse({"ssh": {"authorized_keys": given}}, read_file).ssh.authorized_keys
        assert read.removesuffix(" me@laptop") == key


@pytest.mark.parametrize(
    ("content", "cause"), [("key".encode("utf-16"), "not in UTF-8"), (keys.new_ssh_key().encode(), "private key")]
)
def test_a_file_that_is_no_public_key(tmp_path, content, cause):
    (tmp_path / "id").write_bytes(content)
    with pytest.raises(SettingsError, match=cause):
        Settings.parse({"ssh": {"authorized_keys": str(tmp_path / "id")}}, read_file)
