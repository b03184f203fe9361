"""The components store every name by which the command looks for a resource."""

from kube_hetzner.state import names
from tests.unit.graph import build


def test_a_cluster_has_each_name():
    graph = build({})
    steps = [names.FOUND, *(f"control-plane-0-{step}" for step in (names.PREPARE, names.JOIN, names.ROLL))]
    stashes = [names.SSH_PRIVATE_KEY, names.HOST_KEY_SEED, names.SETTINGS, names.MEMBERS]
    stashes += [f"control-plane-{name}" for name in (names.CONFIG, names.SCRIPTS)]
    for kind, wanted in {"Command": steps, "Stash": stashes, "kubernetes": [names.PROVIDER]}.items():
        assert all(graph[kind, f"c-{name}"] for name in wanted)


def test_a_pool_whose_name_only_starts_alike_has_no_control_planes():
    assert names.is_control_plane_key("control-plane-10")
    assert not names.is_control_plane_key("control-plane-tools-0")
