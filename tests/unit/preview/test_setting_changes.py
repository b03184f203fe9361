"""The sentence that a preview has for each change."""

import asyncio

import pulumi
import pytest

from kube_hetzner.preview.setting_changes import Outlook, describe_changes
from kube_hetzner.preview.settings_record import record_of
from kube_hetzner.settings.model import BootstrapSettings, Settings
from kube_hetzner.settings.pools import plan_pools
from tests.unit.settings.test_secrecy import paths_of


def changes(old, new, **outlook):
    async def compare():
        before, now = (Settings.parse(given() if callable(given) else given) for given in (old, new))
        nodes = {pool.path: pool.node_names for pool in plan_pools(now)}
        return describe_changes(await record_of(before), await record_of(now), nodes, Outlook(**outlook))

    return asyncio.run(compare())


def web(**settings):
    return {"node_pools": {"web": {"count": 2, **settings}}}


@pytest.mark.parametrize(
    ("old", "new", "sentence", "is_disruptive"),
    [
        (
            web(labels={"tier": "a"}),
            web(labels={"tier": "b"}),
            "node_pools.web.labels.tier changes from a to b: this changes the Nodes of web-0, web-1, and running pods",
            False,
        ),
        (
            web(),
            web() | {"k3s_config": {"kubelet-arg": ["max-pods=50"]}},
            "from not set to [max-pods=50]: this restarts k3s on control-plane-0, web-0, web-1 in turn",
            False,
        ),
        (web(), web() | {"k3s_config": {"etcd-expose-metrics": True}}, "restarts k3s on control-plane-0 in", False),
        (web(), web(taints="a=b:NoExecute"), "from [] to [a=b:NoExecute]: this evicts every pod on web-0, web-1", True),
        (web(taints="a:NoExecute"), web(taints=["a:NoExecute", "b:NoSchedule"]), "running pods stay", False),
        (web(), web(count=1), "node_pools.web.count changes from 2 to 1", False),
        ({}, web(image="debian-13"), "web is added, with image debian-13, count 2: this adds web-0, web-1.", False),
        (web(), {}, "node_pools.web is removed: its nodes are drained", True),
        ({"k3s_version": "v1.35.0+k3s1"}, {}, "to not set: the cluster keeps the version that it runs.", False),
        ({}, {"generation": 1}, "from 0 to 1: this rebuilds the cluster from nothing, and cannot be undone.", True),
        ({}, {"drain_timeout": "1m"}, "from 300s to 60s: it restarts and evicts nothing.", False),
    ],
)
def test_one_sentence_for_one_change(old, new, sentence, is_disruptive):
    [change] = changes(old, new)
    assert sentence in change.sentence
    assert change.is_disruptive == is_disruptive


THREE, VERSION = {"control_plane": {"count": 3}}, {"k3s_version": "v1.36.7+k3s1"}


@pytest.mark.parametrize(
    ("old", "new", "outlook", "effect", "is_disruptive"),
    [
        ({}, VERSION, {"is_upgrade": True}, "this upgrades k3s and restarts it on control-plane-0 in turn", True),
        ({}, VERSION, {}, "the cluster is to run that version anyway, so nothing restarts.", False),
        (web(), web(server_type="cx23"), {}, "no server differs from it, so none is replaced.", False),
        (web(), web(locations=["nbg1", "fsn1"]), {"replaced": ["web-1"]}, "this replaces web-1, which evicts", True),
        ({}, {"control_plane": {"server_type": "cx33"}}, {"resized": ["control-plane-0"]}, "this powers control", True),
        (THREE, {}, {"removed": ["control-plane-1", "web-3"]}, "this drains and deletes control-plane-1.", True),
        (web(), web(count=3), {"added": ["web-2"]}, "this adds web-2.", False),
    ],
)
def test_what_the_run_is_known_to_do_is_said_without_an_if(old, new, outlook, effect, is_disruptive):
    [change] = changes(old, new, **outlook)
    assert f": {effect}" in change.sentence
    assert change.is_disruptive == is_disruptive


def test_a_default_that_is_spelt_out_is_no_change():
    assert changes({}, {"location": "nbg1", "controlPlane": {"count": "1"}, "backups": {}}) == []


def bucket(key):
    return {"backups": {"s3": {"endpoint": "s3.test", "bucket": "b", "access_key": "a", "secret_key": key}}}


@pytest.mark.parametrize(
    "holding",
    [
        bucket,
        lambda text: {"k3s_config": {"etcd-s3-secret-key": text}},
        lambda text: {"k3s_config": {"kubelet-arg": ["v=1", pulumi.Output.secret(text)]}},
        lambda text: {"node_setup": {"commands": pulumi.Output.secret(text), "files": {"/a": {"content": text}}}},
        lambda text: {"addons": {"traefik": {"values": pulumi.Output.secret({"a": text})}}},
        lambda text: {"addons": {"traefik": {"values": {"users": [{"password": text}]}}}},
        lambda text: {"addons": {"traefik": {"repository": f"https://me:{text}@charts.test"}}},
    ],
)
def test_a_secret_changes_unseen(holding):
    for old in ({}, lambda: holding("hunter1")):
        said = changes(old, lambda: holding("hunter2"))
        assert said
        assert "hunter" not in str(said)
    assert changes(lambda: holding("hunter2"), lambda: holding("hunter2")) == []


UNLISTED = "does not know that setting"
# A record has no entry for a group that cannot be absent, but only for the settings in it.
ALWAYS_THERE = {
    "addons",
    "alerts",
    "api",
    "firewall",
    "healing",
    "ingress",
    "network",
    "node_setup",
    "registries",
    "ssh",
}


def effect_of(path):
    nodes = dict.fromkeys(["control_plane", "node_pools.NAME", "control_planes.NAME", "workers.NAME"], ("a-0",))
    [change] = describe_changes({}, {path: {"shown": "a", "default": "b", "digest": "c"}}, nodes, Outlook())
    return change.sentence


@pytest.mark.parametrize("section", [Settings, BootstrapSettings])
def test_every_setting_has_its_effect_listed(section):
    recorded = [
        f"{path}.NAME" if kind.python.startswith("Mapping") else path
        for path, kind in paths_of(section)
        if "[]" not in path and not (kind.python.endswith("Args") and path.rpartition(".")[2] in ALWAYS_THERE)
    ]
    assert [path for path in recorded if UNLISTED in effect_of(path)] == []


def test_nothing_is_promised_for_a_setting_that_a_newer_release_has_recorded():
    assert UNLISTED in effect_of("from_the_future")
