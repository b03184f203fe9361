"""The step that brings alerts and healing to the control planes."""

import ast
import json
import subprocess
import sys

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.addons.watch.program import program_files
from kube_hetzner.watch.settings import WatchSettings
from tests.unit.graph import build
from tests.unit.secrecy import plain_part

URL = "https://hooks.slack.com/services/hidden/"
BOTH = {"alerts": {"webhook": URL}, "healing": {"enabled": True}}


def told(graph):
    return WatchSettings(**json.loads(graph["Command", "c-watch"].files["settings"]))


def test_a_cluster_without_them_has_no_resource_for_them():
    assert [each.request.name for each in build().resources.values() if "watch" in each.request.name] == []


def test_the_control_planes_learn_of_the_nodes_the_releases_and_the_addresses():
    graph = build(BOTH | {"node_pools": {"web": {"count": 2}}, "ingress": {"floating_ip": True}})
    settings = told(graph)
    assert (settings.webhook, settings.heals, settings.snapshot_gap) == (URL, True, 12.25 * 3600)
    assert [each.key for each in settings.machines] == ["control-plane-0", "web-0", "web-1"]
    assert [name for _, name, _ in settings.releases] == ["hcloud-cloud-controller-manager", "hcloud-csi", "traefik"]
    assert [each["nodes"] for each in settings.floating_ips] == [[each.name for each in settings.machines[1:]]]
    assert {"c-settle", "c-membership", "c-web-1"} <= graph.waits_for(graph["Command", "c-watch-pause"])


def test_a_url_that_the_program_gives_as_plain_text_is_stored_only_as_a_secret():
    graph = build(BOTH)
    assert not any("hidden" in plain_part(each.request) for each in graph.resources.values())
    assert graph["Command", "c-watch"].is_secret("stdin") and graph["Command", "c-watch-pause"].is_secret("stdin")


def test_alerts_alone_put_no_token_in_a_cluster_that_has_none():
    bare = {"addons": {"ccm": {"enabled": False}, "csi": {"enabled": False}}}
    assert told(build(bare | {"alerts": {"webhook": URL}})).hetzner is None
    assert told(build(bare | BOTH)).hetzner["token"]


def test_turning_both_off_runs_the_step_once_more_to_remove_them():
    files = build(state=build(BOTH).checkpoint)["Command", "c-watch"].files
    assert (files["edition"], files["pools/watch/services"], "settings" in files) == ("", "", False)


@pytest.mark.parametrize(
    "url",
    [
        "hooks.slack.com/hidden",
        "ftp://a/hidden",
        "https://a/hid den",
        "https://a:hidden/",
        "https://a/hidden\nb",
        "https://[hidden",
    ],
)
def test_a_url_that_will_not_do_is_refused_without_being_shown(url):
    with pytest.raises(SettingsError, match=r"alerts\.webhook: must be a URL") as refusal:
        build({"alerts": {"webhook": url}})
    assert "hid" not in str(refusal.value)


def test_a_format_with_no_webhook_is_refused():
    with pytest.raises(SettingsError, match=r"alerts\.webhook: is not set"):
        build({"alerts": {"format": "slack"}})


def test_the_program_is_whole_and_needs_only_the_standard_library_of_python_3_8(tmp_path):
    for name, text in program_files().items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        assert not name.endswith(".py") or ast.parse(text, feature_version=(3, 8))
    imports = "import kube_hetzner.watch.alerts.service, kube_hetzner.watch.healing.service"
    subprocess.run([sys.executable, "-BES", "-c", imports], cwd=tmp_path, check=True)


def test_with_healing_pulumi_leaves_a_floating_ip_where_it_is():
    def ignored(settings):
        settings = settings | {"api": {"floating_ip": True}}
        graphs = [first := build(settings), build(settings, state=first.checkpoint)]
        return [[*each["FloatingIpAssignment", "c-api-address"].request.ignoreChanges] for each in graphs]

    assert (ignored({}), ignored(BOTH)) == ([[], []], [[], ["serverId"]])
