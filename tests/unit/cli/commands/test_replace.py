import json

import pytest

from kube_hetzner.cli.commands.replace import replace_nodes
from kube_hetzner.cli.messages import CommandError
from kube_hetzner.cli.stack.cluster import StoredCluster
from kube_hetzner.cli.stack.pulumi_cli import Stack
from tests.unit.cli.states import CLUSTER, IDS, NotedApi, NotedStack, server, server_urn

EDITED = {"diagnostics": [{"urn": CLUSTER, "message": "These settings change:\n  - protect changes.\nA footnote.\n"}]}


@pytest.fixture
def replace(monkeypatch):
    def run(stack, *names, at_hetzner=(1, 2, 3, 4)):
        api = NotedApi([server(number) for number in at_hetzner])
        monkeypatch.setattr("kube_hetzner.cli.commands.replace.hetzner_api", lambda _: api)
        return replace_nodes(StoredCluster(stack), names, yes=True)

    return run


def test_a_renamed_stack_replaces_the_server_by_its_present_urn(replace):
    stack, told = NotedStack(after_up=IDS | {"web-0": 9}), {"KUBE_HETZNER_REPLACING": "prod-web-0"}
    assert replace(stack, "web-0", "prod-web-0-abc") == 0
    assert stack.calls == [("preview", told), ("up", "--replace", server_urn("web-0"), "--yes", told)]


@pytest.mark.parametrize("after_up", [IDS, {"control-plane-0": 1}], ids=["the same server", "no server"])
def test_an_up_that_has_replaced_nothing_is_an_error(replace, after_up):
    with pytest.raises(CommandError, match="has not replaced web-0"):
        replace(NotedStack(after_up=after_up), "web-0")


def test_deleted_servers_are_forgotten_after_the_preview_and_all_are_named(replace, capsys):
    stack = NotedStack(after_up=IDS | {"web-0": 9, "control-plane-1": 8})
    assert replace(stack, "web-0", at_hetzner=[1, 3]) == 0
    assert [call[0] for call in stack.calls] == ["preview", "refresh", "up"]
    assert stack.calls[-1] == ("up", "--yes", {"KUBE_HETZNER_REPLACING": "prod-web-0,prod-control-plane-1"})
    assert "also orders a new server for control-plane-1," in capsys.readouterr().err


def test_a_server_that_a_failed_up_has_added_is_found(replace):
    stack = NotedStack(IDS | {"web-1": 7}, after_up=IDS | {"web-1": 9})
    assert replace(stack, "prod-web-1-abc", at_hetzner=[1, 2, 3, 4, 7]) == 0
    assert stack.calls[-1][:3] == ("up", "--replace", server_urn("web-1"))


def test_a_deleted_server_whose_successor_exists_is_not_ordered_again(replace):
    stack = NotedStack(IDS | {"control-plane-1": 8}, after_up=IDS | {"web-0": 9})
    replace(stack, "web-0", at_hetzner=[1, 3, 4, 8])
    assert stack.calls[-1][-1] == {"KUBE_HETZNER_REPLACING": "prod-web-0"}


@pytest.mark.parametrize(
    ("at_hetzner", "flags"), [([1, 2, 3, 4], f"--replace {server_urn('web-0')}"), ([1, 2, 3], "--refresh")]
)
def test_a_pending_edit_stops_it_before_any_change_and_both_ways_out_are_given(replace, at_hetzner, flags):
    stack = NotedStack(previewed=EDITED, after_up=IDS | {"web-0": 9})
    with pytest.raises(CommandError) as refusal:
        replace(stack, "web-0", at_hetzner=at_hetzner)
    assert refusal.value.message.splitlines()[1:] == [
        "  - protect changes.",
        "Undo them, and run this command again. Or apply them together with the replacement:",
        f"  KUBE_HETZNER_REPLACING=prod-web-0 pulumi up {flags}",
    ]
    assert [call[0] for call in stack.calls] == ["preview"]


@pytest.mark.parametrize(
    "printing",
    [
        f"echo '{json.dumps({'diagnostics': [{'severity': 'error', 'message': 'error: it is prod-web-0'}]})}'",
        'echo "error: it is $KUBE_HETZNER_REPLACING" >&2',
    ],
    ids=["in the program", "before the program"],
)
def test_a_preview_that_fails_shows_its_errors(printing, tmp_path, monkeypatch):
    (tmp_path / "pulumi").write_text(f"#!/bin/sh\n{printing}\nexit 1\n")
    (tmp_path / "pulumi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CommandError, match=r"`pulumi preview` failed:\nerror: it is prod-web-0$"):
        Stack().preview({"KUBE_HETZNER_REPLACING": "prod-web-0"})
