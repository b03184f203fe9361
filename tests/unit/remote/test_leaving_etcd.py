"""How a control plane leaves its load balancer and etcd, by the rules that the stand-in k3s has from the real one."""

import os
import subprocess
from types import SimpleNamespace

import pytest

from kube_hetzner.remote.controller import observe
from tests.archives import SCRIPTS
from tests.lab.k3s import leavers
from tests.lab.k3s.etcd import TooFewMembers
from tests.lab.k3s.leavers import ADDRESS, NAME, REMOVE

MEMBER = {NAME: "a-1234", ADDRESS: "10.0.0.2"}


def after_k3s_has_seen(annotations, monkeypatch, remove=lambda *_: None):
    monkeypatch.setattr(leavers, "every", lambda *_: None)
    controller = leavers.Leavers(None, SimpleNamespace(remove=remove), "b")
    changes = controller.follow_annotations({"name": "a", "annotations": annotations})
    return {key: value for key, value in (annotations | changes["annotations"]).items() if value}


def is_being_removed(annotations):
    return observe.parse_node({"metadata": {"name": "a", "annotations": annotations}}).is_being_removed


def test_a_node_is_known_to_have_left_etcd_when_k3s_has_taken_the_request_away(monkeypatch):
    """An undone edit would otherwise leave it a Node with no member."""
    asked = MEMBER | {REMOVE: "true"}
    removed = after_k3s_has_seen(asked, monkeypatch)
    assert REMOVE not in removed
    assert [is_being_removed(each) for each in (MEMBER, asked, removed)] == [False, True, True]
    assert is_being_removed(removed | MEMBER)  # Its own k3s may still run, and put its name back.
    assert not is_being_removed(removed | MEMBER | {NAME: "a-5678"})


def test_a_node_whose_removal_etcd_has_refused_is_intact(monkeypatch):
    def refuse(*_):
        raise TooFewMembers

    assert not is_being_removed(after_k3s_has_seen(MEMBER | {REMOVE: "true"}, monkeypatch, refuse))


def test_a_request_that_k3s_has_dropped_is_made_again(tmp_path):
    script = f"""
        source {SCRIPTS}/lib/etcd.sh
        say() {{ :; }}
        wait_for() {{ "${{@:3}}" || "${{@:3}}"; }}
        kubectl() {{ grep node-name >>requests; }}
        decide() {{ (($(wc -l <requests) > 1)); }}
        remove_member 127.0.0.1 a-1234 a 10.0.0.2
    """
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)
    assert (tmp_path / "requests").read_text().count('"a-1234"') == 2


@pytest.mark.parametrize(("control_planes", "is_withdrawn"), [(3, True), (1, False)])
def test_a_k3s_that_must_first_unpack_itself_still_leaves_the_load_balancer(tmp_path, control_planes, is_withdrawn):
    programs = {
        "k3s": f"touch unpacked && seq {control_planes}",
        "timeout": 'test -e unpacked && shift && "$@"',  # Unpacking takes longer than the limit.
        "sleep": "",
    }
    for name, text in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    library = (SCRIPTS / "lib/health-check.sh").read_text().replace("/run/kube-hetzner-", "")
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME_OF_SCRIPTS": "."}
    subprocess.run(["bash", "-ec", f"{library}\ninstall_withdrawal\n./withdraw"], cwd=tmp_path, env=env, check=True)
    assert (tmp_path / "withdrawn").exists() == is_withdrawn
