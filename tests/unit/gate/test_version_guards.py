"""What the gate says of a version: what it removes, when it ends, and which charts it needs."""

import contextlib
import functools
from types import SimpleNamespace

import pytest
import yaml

from kube_hetzner import SettingsError
from kube_hetzner.remote.controller.removed_apis import in_use
from tests.unit.graph import build

OLD, NEW = "v1.36.6+k3s1", "v1.37.2+k3s1"
METRICS = """\
# TYPE apiserver_requested_deprecated_apis gauge
apiserver_requested_deprecated_apis{group="",removed_release="",resource="endpoints",subresource="",version="v1"} 1
apiserver_requested_deprecated_apis{group="a.io",removed_release="1.37",\
resource="things",subresource="status",version="v1beta1"} 1
apiserver_requested_deprecated_apis{group="b.io",removed_release="1.40",\
resource="things",subresource="",version="v1beta1"} 1
"""


@functools.cache
def state():
    return build({"k3s_version": OLD}).checkpoint


def disabled(graph):
    return yaml.safe_load(graph["Command", "c-control-plane-0-roll"].files["config.yaml"])["disable"]


@pytest.mark.parametrize(
    ("settings", "path", "name"),
    [
        ({"k3s_config": {"kubelet-arg": "--containerd=/a.sock"}}, "k3s_config.kubelet-arg", "containerd"),
        (
            {"control_plane": {"k3s_config": {"etcd-arg": ["experimental-a=1"]}}},
            "control_plane.k3s_config.etcd-arg",
            "experimental-a",
        ),
        (
            {
                "node_pools": {
                    "web": {"k3s_config": {"kubelet-arg": ["feature-gates=A=true, AnyVolumeDataSource=true"]}}
                }
            },
            "node_pools.web.k3s_config.kubelet-arg",
            "AnyVolumeDataSource",
        ),
    ],
)
def test_what_the_target_has_removed_is_refused_by_name_unless_it_is_ignored(settings, path, name):
    for stored in (state(), None):
        with pytest.raises(SettingsError, match=f"{path}: has the .* {name}, which k3s 1.37 has removed"):
            build({"k3s_version": NEW, **settings}, state=stored)
    assert build({"k3s_version": NEW, "ignore_removed": name, **settings}, state=state()).of("Server")
    assert build({"k3s_version": OLD, **settings}, state=state()).of("Server")


def test_an_api_that_is_still_asked_for_is_refused_unless_it_is_ignored(monkeypatch):
    stored = state()
    monkeypatch.setattr("kube_hetzner.gate.k3s_facts.stored_kubeconfigs", lambda _: ["a kubeconfig"])
    monkeypatch.setattr("kube_hetzner.gate.k3s_facts.has_engine", lambda: True)
    monkeypatch.setattr("kube_hetzner.gate.k3s_facts.is_not_found", lambda _: False)
    monkeypatch.setattr("kube_hetzner.gate.k3s_facts.ClusterApi", lambda _: SimpleNamespace(text=lambda _: METRICS))
    with pytest.raises(SettingsError, match=r"1.37 no longer has things.v1beta1.a.io, for which"):
        build({"k3s_version": NEW}, state=stored)
    graph = build({"k3s_version": NEW, "ignore_removed": ["things.v1beta1.a.io"]}, state=stored)
    files = graph["Command", "c-before-restart"].files
    assert (files["is-new-minor"], files["ignore-removed"]) == ("", "things.v1beta1.a.io\n")
    assert in_use(METRICS, 36) == set()


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"k3s_version": "v1.35.0+k3s1"}, "k3s_version: Kubernetes 1.35 reaches its end of life on 2027-02-28"),
        ({"k3s_version": "v1.32.0+k3s1"}, "k3s_version: Kubernetes 1.32 has reached its end of life"),
        ({"k3s_version": "v1.38.0+k3s1"}, "k3s_version: this release of kube-hetzner knows Kubernetes 1.33 to 1.37"),
        ({"image": "debian-11"}, "image: Debian 11 reached its end of life"),
        ({"node_pools": {"web": {"image": "debian-11"}}}, "node_pools.web.image: Debian 11 reached"),
        ({"addons": {"ccm": {"version": "1.9.0"}}}, "addons.ccm.version: is too old for Kubernetes 1.36"),
    ],
)
def test_the_preview_warns(messages, settings, warning):
    build(settings)
    assert sum(each.startswith(warning) for each in messages) == 1


def test_the_newest_minor_draws_no_warning(messages):
    build({"k3s_version": NEW})
    assert [each for each in messages if each.startswith(("k3s_version", "image", "addons"))] == []


def test_the_gateway_crds_are_disabled_from_the_up_that_reaches_1_37_and_never_later(monkeypatch):
    edited = {"k3s_version": NEW, "k3s_config": {"debug": True}}
    assert "gateway-api-crd" not in disabled(build({"k3s_version": OLD}))
    upgraded = build({"k3s_version": NEW}, state=state())
    assert "gateway-api-crd" in disabled(upgraded)
    assert "gateway-api-crd" in disabled(build(edited, state=upgraded.checkpoint))
    with monkeypatch.context() as as_released:
        as_released.setattr("kube_hetzner.k3s.config.group_config.disables_gateway_crds", lambda *_: False)
        has_them = build({"k3s_version": NEW}).checkpoint
    assert "gateway-api-crd" not in disabled(build(edited, state=has_them))


GATEWAY = {"addons": {"traefik": {"gateway_api": True}}}


def test_k3s_takes_over_the_crds_of_our_gateway_and_never_uninstalls_them():
    had_one = build({"k3s_version": OLD, **GATEWAY}).checkpoint
    upgraded = build({"k3s_version": NEW, **GATEWAY}, state=had_one)
    turned_off = build({"k3s_version": NEW, "k3s_config": {"debug": True}}, state=upgraded.checkpoint)
    off_after_a_kill = build({"k3s_version": NEW}, state=had_one)
    assert ["gateway-api-crd" in disabled(each) for each in (upgraded, turned_off, off_after_a_kill)] == [False] * 3


def test_we_keep_the_crds_where_k3s_was_kept_from_them_or_cannot_install_them():
    later = build(
        {"k3s_version": NEW, "k3s_config": {"debug": True}, **GATEWAY}, state=build({"k3s_version": NEW}).checkpoint
    )
    no_helm = build({"k3s_version": NEW, "k3s_config": {"disable-helm-controller": True}, **GATEWAY})
    assert ["gateway-api-crd" in disabled(each) for each in (later, no_helm)] == [True] * 2


@pytest.mark.parametrize(
    ("version", "channel", "is_refused"),
    [("v1.5.1", "standard", False), ("v1.5.1", "experimental", True), ("v1.10.0", "standard", True)],
)
def test_k3s_gets_no_crd_that_has_more_fields_than_its_own(monkeypatch, version, channel, is_refused):
    async def crds(_):
        group = "gateway.networking.k8s.io"
        return {f"httproutes.{group}": {f"{group}/bundle-version": version, f"{group}/channel": channel}}

    monkeypatch.setattr("kube_hetzner.gate.k3s_facts._gateway_crds", crds)
    with pytest.raises(SettingsError, match="would overwrite these CRDs") if is_refused else contextlib.nullcontext():
        build({"k3s_version": NEW, **GATEWAY}, state=state())
    kept = build({"k3s_version": NEW, "k3s_config": {"disable": "gateway-api-crd"}, **GATEWAY}, state=state())
    assert "gateway-api-crd" in disabled(kept)
