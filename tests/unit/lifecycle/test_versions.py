import itertools
import subprocess
from datetime import date

import pytest

from kube_hetzner import SettingsError
from kube_hetzner.lifecycle import endings
from kube_hetzner.lifecycle.route import route
from kube_hetzner.lifecycle.table import MINORS
from kube_hetzner.lifecycle.versions import minor, obstacle
from kube_hetzner.settings.model import INITIAL_DEFAULTS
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
    ("v1.33.7+k3s1", "v1.34.3+k3s1", "v1.33.7+k3s3 first"),
    ("v1.33.1+k3s1", "v1.35.0+k3s1", "v1.33.7+k3s3 first"),
    ("v1.33.10+k3s1", "v1.34.3+k3s1", None),
    ("v1.36.1+k3s1", "v1.37.1+k3s1", "v1.36.2+k3s1 first"),
    ("v1.36.2-rc1+k3s1", "v1.37.1+k3s1", "v1.36.2+k3s1 first"),
    *(
        (each.lowest_to_leave_from or each.newest_patch, f"v1.{number + 1}.1+k3s1", None)
        for number, each in MINORS.items()
    ),
]
ONLY_FOR_THE_GATE = [
    ("v1.33.1+k3s1", "v1.33.13+k3s2", "v1.33.7+k3s3 first"),
    ("v1.37.0+k3s1", "v1.37.0-rc2+k3s1", "cannot go back"),
    ("v1.36.10+k3s1", "v1.36.9+k3s1", "cannot go back"),
]


def refusal_on_a_node(role, old, new):
    script = 'set -eu; fail() { echo "$*"; exit; }; role=$0; source lib/upgrade.sh; check_version_step "$@"'
    return subprocess.check_output(["bash", "-c", script, role, old, new], cwd=SCRIPTS, text=True)


@pytest.mark.parametrize(("old", "new", "refusal"), UPGRADES + ONLY_FOR_THE_GATE)
def test_which_version_may_follow_which(old, new, refusal):
    assert refusal in obstacle(old, new) if refusal else obstacle(old, new) is None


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


NEWEST = {number: each.newest_patch for number, each in MINORS.items()}
SOME = [f"v1.{number}.{patch}+k3s1" for number in MINORS for patch in (0, 1, 7, 30)]


def test_every_route_ends_at_its_target_in_steps_that_the_gate_takes():
    for running, target in itertools.combinations(SOME, 2):
        steps = [running, *route(running, target, NEWEST)]
        assert steps[-1] == target
        assert len(set(steps)) == len(steps)
        assert [obstacle(*pair) for pair in itertools.pairwise(steps)] == [None] * (len(steps) - 1)


def test_a_route_takes_the_newest_patch_first():
    assert route("v1.35.0+k3s1", "v1.37.1+k3s1", NEWEST) == [NEWEST[35], NEWEST[36], "v1.37.1+k3s1"]
    assert route("v1.33.1+k3s1", NEWEST[34], NEWEST) == ["v1.33.7+k3s3", NEWEST[33], NEWEST[34]]
    assert route(NEWEST[36], NEWEST[36], NEWEST) == []


def test_the_table_has_no_gap_and_the_default_version():
    assert [minor(each) for each in NEWEST.values()] == [*MINORS] == [*range(min(MINORS), max(MINORS) + 1)]
    assert minor(INITIAL_DEFAULTS["k3s_version"]) in MINORS


@pytest.mark.parametrize(
    ("day", "words"),
    [
        (date(2026, 11, 29), None),
        (date(2026, 11, 30), "reaches"),
        (date(2027, 2, 28), "reaches"),
        (date(2027, 3, 1), "reached"),
    ],
)
def test_the_end_of_a_version_is_told_from_90_days_before(day, words):
    said = endings.of_kubernetes(35, day)
    assert said.startswith(f"Kubernetes 1.35 {words} its end of life on 2027-02-28") if words else said is None


@pytest.mark.parametrize(
    ("system", "name"),
    [
        ("ubuntu-22.04", "Ubuntu 22.04"),
        ("Ubuntu 22.04.5 LTS", "Ubuntu 22.04"),
        ("debian-11", "Debian 11"),
        ("Debian GNU/Linux 11 (bullseye)", "Debian 11"),
        *((other, None) for other in ("debian-13", "Ubuntu 24.04.3 LTS", "Ubuntu 22.10", "123456", "")),
    ],
)
def test_a_system_is_known_by_its_image_and_by_its_kubelet(system, name):
    said = endings.of_system(system, date(2027, 4, 1))
    assert (said and said.partition(" reach")[0]) == name
