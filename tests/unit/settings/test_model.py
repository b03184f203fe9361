import re
import typing

import pytest

from kube_hetzner import HetznerAddonsArgs, K3sBootstrapArgs, K3sClusterArgs
from kube_hetzner.settings.model import AddonsSettings, BootstrapSettings, Settings
from kube_hetzner.settings.pools import plan_pools
from kube_hetzner.settings.section import Section
from tests.lab.places import CHECKOUT


@pytest.mark.parametrize(
    ("written", "clean"),
    [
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
    ],
)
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


def paths(kind):
    """The dotted names of all settings under a section, or under its TypedDict."""
    if isinstance(kind, type) and issubclass(kind, Section):
        fields = {name: field.annotation for name, field in kind.model_fields.items()}
    elif typing.is_typeddict(kind):
        fields = typing.get_type_hints(kind)
    else:
        return set().union(*map(paths, typing.get_args(kind)))
    return {*fields, *(f"{name}.{path}" for name, field in fields.items() for path in paths(field))}


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [(K3sClusterArgs, Settings), (K3sBootstrapArgs, BootstrapSettings), (HetznerAddonsArgs, AddonsSettings)],
)
def test_the_argument_types_have_the_same_settings(arguments, settings):
    assert paths(arguments) == paths(settings)


def test_the_manual_has_every_setting():
    manual = (CHECKOUT / "docs/settings.md").read_text()
    names = {path.rpartition(".")[2] for path in paths(Settings)}
    assert [name for name in names if not re.search(rf"[`.]{name}[`.]", manual)] == []
