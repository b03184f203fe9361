import pytest

from kube_hetzner import SettingsError
from tests.unit.graph import build


def change(running, **control_plane):
    labels = {"kube-hetzner/pool": "control-plane", "kube-hetzner/pool-generation": "0"}
    server = {"id": 1, "name": "c-control-plane-0-abcdef0", "labels": labels, "private_ips": ["10.0.0.2"]}
    server |= {"server_type": running, "location": "nbg1", "primary_disk_size": 80}
    return build({"control_plane": control_plane}, servers=[server])["Server", "c-control-plane-0"].request


@pytest.mark.parametrize(("wanted", "reason"), [("cax31", "another architecture"), ("cx23", "smaller disk")])
def test_a_resize_that_would_leave_the_only_control_plane_off(wanted, reason):
    with pytest.raises(SettingsError, match=f"{reason}.*Raise control_plane.generation"):
        change("cx33", server_type=wanted)
    assert change("cx33", server_type=wanted, generation=1).replacement_trigger.string_value == "1"


def test_only_a_lone_control_plane_is_resized_in_place():
    assert list(change("cx33", server_type="cx43").replaceOnChanges) == []
    assert list(change("cx33", server_type="cx23", count=3).replaceOnChanges) == ["serverType"]


def test_a_retired_type_that_the_cluster_runs_blocks_nothing():
    assert change("cx22", server_type="cx22").name == "c-control-plane-0"


def test_but_no_node_of_it_can_be_added():
    with pytest.raises(SettingsError, match="sells no cx22"):
        change("cx22", server_type="cx22", count=3)
