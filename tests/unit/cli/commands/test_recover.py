import pytest

from kube_hetzner.cli.commands.recover import explain, make_plan, refuse_a_quorum
from kube_hetzner.cli.messages import CommandError
from tests.unit.cli.surveys import DELETED, MACHINES, OFF, SILENT, WITHOUT_QUORUM, inspected, survey_of

FIRST, SECOND, THIRD, _ = MACHINES


@pytest.mark.parametrize(
    "found",
    [
        survey_of({}, DELETED, {}, api_error="refused"),
        survey_of(SILENT, SILENT, WITHOUT_QUORUM, api_error=None),
        survey_of(SILENT, SILENT, inspected(is_ready=False, ready_peers=["10.0.0.2"])),
    ],
    ids=["a control plane is ready", "only the API's address answers", "only a peer sees a ready one"],
)
def test_any_sign_of_a_quorum_refuses(found):
    with pytest.raises(CommandError, match="etcd has its quorum"):
        refuse_a_quorum(found)


def test_the_newest_data_survives_unless_the_user_chooses():
    found, positions = survey_of(OFF, WITHOUT_QUORUM, WITHOUT_QUORUM), {SECOND: 7, THIRD: 9}
    plan = make_plan(found, positions, None)
    assert (plan.survivor, plan.answering, [each.machine for each in plan.silent]) == (THIRD, [SECOND], [FIRST])
    assert "Powering on control-plane-0 may bring the quorum back, and that loses nothing." in explain(plan)
    assert make_plan(found, positions, "control-plane-1").survivor == SECOND


@pytest.mark.parametrize(
    ("positions", "chosen", "cloud_error", "message"),
    [
        ({}, None, None, "restore a snapshot"),
        ({THIRD: 9}, "control-plane-0", None, "Choose from control-plane-2"),
        ({THIRD: 9}, "web-0", None, "there is no node web-0"),
        ({THIRD: 9}, None, "no answer", "cannot be fenced"),
    ],
)
def test_what_cannot_be_recovered_says_why(positions, chosen, cloud_error, message):
    with pytest.raises(CommandError, match=message):
        make_plan(survey_of(DELETED, DELETED, WITHOUT_QUORUM, cloud_error=cloud_error), positions, chosen)
