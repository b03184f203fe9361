from types import SimpleNamespace

import pytest

from kube_hetzner.cli.commands.reboot import Reboots, check_reboot, choose
from kube_hetzner.cli.messages import CommandError
from tests.unit.cli.states import NotedApi
from tests.unit.cli.surveys import DELETED, MACHINES, OFF, SILENT, WITHOUT_QUORUM, inspected, node, survey_of


def refusal(found, index, force=False):
    try:
        return check_reboot(found.conditions[index], found, force=force)
    except CommandError as error:
        return error.message


@pytest.mark.parametrize("down", [OFF, DELETED, inspected(is_ready=False)])
def test_with_one_of_three_down_no_other_control_plane_reboots_even_by_force(down):
    found = survey_of(down)
    assert "etcd would lose its quorum, as control-plane-0 is down" in refusal(found, 1, force=True)
    assert refusal(found, 3) is None


def test_a_healthy_one_of_three_may_reboot_and_so_may_the_one_that_is_down_or_alone():
    assert refusal(survey_of(), 0) is None
    assert refusal(survey_of(inspected(is_ready=False)), 0) is None
    assert refusal(survey_of(machines=MACHINES[:1]), 0) is None


def test_a_worker_that_cannot_be_drained_needs_force():
    found = survey_of(OFF, OFF, WITHOUT_QUORUM)
    assert "add --force" in refusal(found, 3)
    assert refusal(found, 3, force=True) is None


def test_a_firewall_in_the_way_resets_no_server():
    assert "firewall.ssh_sources" in refusal(survey_of(*[SILENT] * 4, api_error=None), 0)


@pytest.fixture
def reset(monkeypatch):
    """Reboots the last machine of a survey, with no terminal. Returns what Hetzner was told to do."""
    api = NotedApi([])
    monkeypatch.setattr("kube_hetzner.cli.commands.reboot.hetzner_api", lambda _: api)
    monkeypatch.setattr(Reboots, "_await_return", lambda *_, **__: None)

    def run(found, yes=False):
        ssh = SimpleNamespace(run=lambda *_, **__: "")
        Reboots(None, ssh, 1, False, yes).reboot(found.conditions[-1].machine, found)
        return api.actions

    return run


def test_a_server_that_only_ssh_cannot_reach_is_not_reset_unasked(reset):
    for found in (survey_of(SILENT | {"node": None}, machines=MACHINES[:1]), survey_of({}, {}, {}, SILENT)):
        with pytest.raises(CommandError, match=r"firewall\.ssh_sources.* It was not reset.* Add --yes"):
            reset(found)
    assert reset(found, yes=True) == ["servers/4/actions/reset"]


def test_a_server_that_kubernetes_has_lost_too_is_reset(reset):
    assert reset(survey_of({}, {}, {}, SILENT | {"node": node("Unknown")})) == ["servers/4/actions/reset"]


def test_all_means_those_that_answer_and_a_name_counts_once():
    assert [each.machine for each in choose(survey_of({}, {}, {}, OFF), [])] == MACHINES[:3]
    assert [each.machine for each in choose(survey_of(), ["web-0", MACHINES[3].name])] == MACHINES[3:]


def test_the_control_planes_come_last_unless_the_user_gives_the_order():
    assert [each.machine for each in choose(survey_of(), [])] == [MACHINES[3], *MACHINES[:3]]
    assert [each.machine for each in choose(survey_of(), ["control-plane-0", "web-0"])] == [MACHINES[0], MACHINES[3]]


def test_a_deleted_or_unknown_node_is_refused_before_any_other_reboots():
    with pytest.raises(CommandError, match="kube-hetzner replace control-plane-0"):
        choose(survey_of(DELETED), ["web-0", "control-plane-0"])
    with pytest.raises(CommandError, match=r"there is no node web-1\. Use one of: control-plane-0, "):
        choose(survey_of(), ["web-0", "web-1"])
