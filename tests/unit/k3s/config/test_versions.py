import subprocess

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.k3s.config.versions import FIRST_READY_FOR_NEXT_ETCD, check_step
from tests.archives import SCRIPTS
from tests.unit.graph import build

UPGRADES = [
    ("v1.36.9+k3s1", "v1.36.10+k3s1", None),
    ("v1.36.4+k3s1", "v1.36.4+k3s2", None),
    ("v1.36.4+k3s1", "v1.37.0-rc1+k3s1", None),
    ("v1.37.0-rc2+k3s1", "v1.37.0+k3s1", None),
    ("v1.35.9+k3s1", "v1.37.0+k3s1", "to a v1.36 first"),
    ("v1.35.0+k3s1", "v1.36.0+k3s1", None),
    ("v1.32.1+k3s1", "v1.33.1+k3s1", None),
    ("v1.33.1+k3s1", "v1.33.7+k3s1", None),
    ("v1.33.7+k3s1", "v1.34.3+k3s1", "v1.33.7+k3s3 or a later v1.33 first"),
    ("v1.33.1+k3s1", "v1.35.0+k3s1", "v1.33.7+k3s3 or a later v1.33 first"),
    ("v1.33.10+k3s1", "v1.34.3+k3s1", None),
    ("v1.36.1+k3s1", "v1.37.1+k3s1", "v1.36.2+k3s1 or a later v1.36 first"),
    ("v1.36.2-rc1+k3s1", "v1.37.1+k3s1", "v1.36.2+k3s1 or a later v1.36 first"),
    *((ready, f"v1.{minor + 1}.1+k3s1", None) for minor, ready in FIRST_READY_FOR_NEXT_ETCD.items()),
]
DOWNGRADES = [
    ("v1.37.0+k3s1", "v1.37.0-rc2+k3s1", "cannot go back"),
    ("v1.36.10+k3s1", "v1.36.9+k3s1", "cannot go back"),
]


def refusal_on_a_node(role, old, new):
    script = 'set -eu; fail() { echo "$*"; exit; }; role=$0; source lib/upgrade.sh; check_version_step "$@"'
    return subprocess.check_output(["bash", "-c", script, role, old, new], cwd=SCRIPTS, text=True)


@pytest.mark.parametrize(("old", "new", "refusal"), UPGRADES + DOWNGRADES)
def test_which_version_may_follow_which(old, new, refusal):
    assert [refusal in problem.message for problem in check_step(old, new)] == [True] * bool(refusal)


@pytest.mark.parametrize(("old", "new", "refusal"), UPGRADES)
def test_a_control_plane_refuses_the_same_upgrades(old, new, refusal):
    said = refusal_on_a_node("server", old, new)
    assert refusal in said if refusal else said == ""


def test_a_worker_has_no_etcd_and_may_leave_any_patch():
    assert refusal_on_a_node("agent", "v1.33.1+k3s1", "v1.34.3+k3s1") == ""


def test_an_upgrade_that_etcd_may_not_survive_is_refused_before_any_change():
    state, registered = build({"k3s_version": "v1.33.7+k3s1"}).checkpoint, []
    with pytest.raises(SettingsError, match=r"k3s_version: .* Go to v1.33.7\+k3s3"):
        build(
            {"k3s_version": "v1.34.3+k3s1"},
            state=state,
            before_registering=lambda _, request: registered.append(request.type),
        )
    assert {kind.partition(":")[0] for kind in registered} <= {"pulumi", "kube-hetzner"}
    state = build({"k3s_version": "v1.33.7+k3s3"}, state=state).checkpoint
    assert build({"k3s_version": "v1.34.3+k3s1"}, state=state).of("Server")
