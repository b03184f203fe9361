"""Whole configurations, with the catalogue of the stand-in API."""

import re

import pytest
import yaml

from kube_hetzner import K3sCluster, SettingsError
from kube_hetzner.components import preflight
from tests import references
from tests.unit.graph import build
from tests.unit.settings.test_refusals import refusal

# What the second line of each names.
REFUSED = {
    "api-lb-closed-api": {"firewall.api_sources"},
    "blank-dummy-pool": {"node_pools.''", "node_pools.''.location", "node_pools.''.server_type"},
    "module-flags-latest": {
        "k3s_version",
        "control_plane.k3s_config.disable-cloud-controller",
        "k3s_config.flannel-iface",
    },
    "private-arm-bad-taint": {"node_pools.worker-small-arm.taints[0]", "node_pools.worker-small.server_type"},
}


@pytest.fixture(autouse=True)
def catalogue(hetzner, monkeypatch):
    monkeypatch.setenv("HCLOUD_ENDPOINT", hetzner.endpoint)
    monkeypatch.setenv("HCLOUD_TOKEN", hetzner.token)
    monkeypatch.setattr(preflight, "has_engine", lambda: True)


def refused(settings):
    return {problem.path for problem in refusal(lambda: K3sCluster("c", settings)).problems}


@pytest.mark.parametrize("file", references.public_configurations(), ids=lambda file: file.stem)
def test_a_public_configuration_gets_its_outcome(file):
    text = file.read_text()
    servers, outcome = re.match(r"# servers: (\d+)\n# (\w+)", text).groups()
    if outcome == "accepted":
        assert len(build(yaml.safe_load(text)).of("Server")) == int(servers)
    else:
        assert refused(yaml.safe_load(text)) == REFUSED[file.stem]


def test_the_catalogue_reports_with_the_other_mistakes_in_two_requests(hetzner):
    pools = {
        "old": {"server_type": "cx22"},
        "Idle": {"count": 0, "server_type": "cx99"},
        "far": {"server_type": "cpx11"},
    }
    assert refused({"node_pools": pools}) == {"node_pools.Idle", *(f"node_pools.{name}.server_type" for name in pools)}
    assert hetzner.cloud.requests.total() == 2


def test_a_type_is_not_blamed_for_a_misspelt_location():
    assert refused({"location": "ashburn", "control_plane": {"server_type": "cpx11"}}) == {"location"}


def test_an_empty_pool_needs_a_type_that_exists_but_none_that_is_sold():
    assert list(build({"node_pools": {"a": {"count": 0, "server_type": "cx22"}}}).of("Server")) == ["c-control-plane-0"]
    with pytest.raises(SettingsError, match="sells no cx99"):
        build({"node_pools": {"a": {"count": 0, "server_type": "cx99"}}})
