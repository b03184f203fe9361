"""The whole of `recover`, with machines, a Pulumi and a Hetzner that only take notes."""

import contextlib
import dataclasses
from types import SimpleNamespace

import pytest

from kube_hetzner.cli.commands import recover as command
from kube_hetzner.cli.messages import CommandError
from kube_hetzner.cli.stack.cluster import StoredCluster
from kube_hetzner.cli.survey import gathering as surveying
from kube_hetzner.cli.survey.cloud import read_cloud
from tests.unit.cli.states import IDS, NotedApi, NotedStack, server, server_urn
from tests.unit.cli.surveys import DELETED, HEALTHY, OFF, SILENT, WITHOUT_QUORUM, survey_of


@pytest.fixture
def scripts():
    return []


@pytest.fixture
def recover(monkeypatch, scripts):
    def run_script(machine, script, failure):
        scripts.append(script)
        return "9"

    def run(cluster, conditions, api=None, stays_off=()):
        found = survey_of(*conditions, machines=cluster.machines, cloud=api and read_cloud(cluster, api))
        monkeypatch.setattr(command, "open_ssh", lambda _: contextlib.nullcontext(SimpleNamespace(run=run_script)))
        monkeypatch.setattr(command, "survey", lambda *_, **__: found)
        monkeypatch.setattr(command, "hetzner_api", lambda _: api)
        command.recover(cluster, survivor=None, stays_off=stays_off, yes=True)

    return run


def test_a_renamed_stack_has_its_silent_server_fenced_and_marked(recover, capsys):
    stack, api = NotedStack(), NotedApi([server(1, status="off"), server(3)])
    recover(StoredCluster(stack), [OFF, DELETED, WITHOUT_QUORUM], api)
    assert stack.calls[0] == ("state", "taint", "--yes", server_urn("control-plane-0"))
    assert api.actions == ["servers/1/actions/detach_from_network"]
    assert capsys.readouterr().out.endswith("also applies any pending edit of the stack:\n  pulumi up\n")


def test_control_planes_that_a_failed_up_has_ordered_are_fenced_and_no_other_server(recover, capsys):
    stack = NotedStack(IDS | {"control-plane-1": 5, "control-plane-3": 6})
    others = [server(8, pool="web"), server(9, owner="them"), server(10, pool="control-plane.g1")]
    api = NotedApi([server(3), server(5), server(6), server(7), *others])
    recover(StoredCluster(stack), [DELETED, DELETED, WITHOUT_QUORUM], api)
    assert api.actions == [
        f"servers/{number}/actions/{action}" for number in (5, 6, 7) for action in ("poweroff", "detach_from_network")
    ]
    assert stack.calls[0] == ("state", "taint", "--yes", server_urn("control-plane-1"), server_urn("control-plane-3"))
    assert "power off server-7, which an unfinished `up` has ordered" in capsys.readouterr().out


def test_a_rebuilt_cluster_knows_its_own_generation():
    api = NotedApi([server(5), server(6, pool="control-plane.g2")])
    cloud = read_cloud(StoredCluster(NotedStack(found="prod-g2-found")), api)
    assert [each["id"] for each in cloud.unlisted_control_planes] == [6]


def test_control_planes_that_a_failed_up_has_ordered_are_asked_for_a_quorum_too(monkeypatch):
    def inspect(cluster, ssh, machine, patience, peers, questions):
        return dataclasses.replace(HEALTHY, is_ready=False, ready_peers=[each for each in peers if each == "10.0.0.5"])

    monkeypatch.setattr(surveying, "inspect", inspect)
    monkeypatch.setattr(surveying, "_api_obstacle", lambda _: "refused")
    monkeypatch.setattr(surveying, "hetzner_api", lambda *_, **__: NotedApi([server(3), server(5)]))
    assert surveying.survey(StoredCluster(NotedStack()), None, surveying.QUICK, through_peers=True).has_quorum


@pytest.fixture
def bootstrap():
    cluster = StoredCluster(NotedStack({}))
    cluster.machines = [dataclasses.replace(each, server_id=None, urn=None) for each in cluster.machines]
    return cluster


@pytest.mark.parametrize(
    ("stays_off", "message"),
    [
        ([], "again with --stays-off control-plane-0 --stays-off control-plane-1$"),
        (["control-plane-0"], "no answer from control-plane-1, and"),
        (["control-plane-0", "control-plane-1", "control-plane-2"], "control-plane-2 is not a silent control plane"),
    ],
)
def test_a_silent_host_of_a_k3s_bootstrap_stops_it_with_nothing_changed(
    recover, bootstrap, scripts, stays_off, message
):
    with pytest.raises(CommandError, match=message):
        recover(bootstrap, [SILENT, SILENT, WITHOUT_QUORUM], stays_off=stays_off)
    assert (scripts, bootstrap.stack.calls) == (["position"], [])


def test_it_goes_on_once_each_silent_host_is_said_to_stay_off(recover, bootstrap, scripts):
    recover(bootstrap, [SILENT, SILENT, WITHOUT_QUORUM], stays_off=["control-plane-0", "prod-control-plane-1-abc"])
    assert scripts == ["position", "reset"]
