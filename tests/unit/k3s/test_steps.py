"""How a step travels to its node, and when it is sent again."""

import base64
import io
import os
import subprocess
import tarfile

import pytest

from kube_hetzner.k3s.ssh_retries import advice
from kube_hetzner.remote import archives
from tests.archives import SCRIPTS
from tests.unit.graph import build


def test_a_launcher_that_gets_no_temporary_folder_deletes_nothing(tmp_path):
    programs, home = tmp_path / "bin", tmp_path / "home"
    for folder in (programs, home):
        folder.mkdir()
    for name, script in {"mktemp": "exit 1", "rm": f'echo "$@" >>{tmp_path}/removed'}.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    env = {"PATH": f"{programs}:{os.defpath}", "HOME": str(home)}
    assert subprocess.run(f"{archives.LAUNCHER} roll", shell=True, cwd=home, env=env, input=b"").returncode == 1
    assert not (tmp_path / "removed").exists()


def test_the_same_files_give_the_same_archive_at_any_time(monkeypatch):
    first = archives.archive("roll", {"a": "b"})
    monkeypatch.setattr("time.time", lambda: 1)
    assert archives.archive("roll", {"a": "b"}) == first


def test_a_new_download_address_packs_the_scripts_again_and_restarts_nothing():
    before = build()
    after = build({"k3s_download_url": "https://mirror.test/k3s"}, state=before.checkpoint)

    def is_made_again(name):
        return before["Stash", name].inputs != after["Stash", name].inputs

    assert is_made_again("c-control-plane-scripts")
    assert not is_made_again("c-control-plane-config")


def test_no_script_installs_from_standard_input():
    """The `install` of some images cannot."""
    assert [script.name for script in SCRIPTS.rglob("*.sh") if "/dev/stdin" in script.read_text()] == []


REFUSED = "after 42 failed attempts: dial tcp 192.0.2.1:22: connect: connection refused"
RESET = "proxy: after 42 failed attempts: ssh: handshake failed: EOF"


@pytest.mark.parametrize(
    ("step", "error", "rounds", "again", "words"),
    [
        ("c-web-0-prepare", REFUSED, 4, True, "may still be booting"),
        ("c-web-0-prepare", REFUSED, 5, False, "firewall.ssh_sources"),
        ("c-web-0-roll", REFUSED, 1, False, "check that it is on"),
        ("c-web-0-join", RESET, 1, True, "connection was reset"),
        ("c-web-0-join", RESET, 2, False, "another `up` cures"),
    ],
)
def test_a_step_that_could_not_connect(step, error, rounds, again, words):
    dials_again, explanation = advice(step, error, rounds)
    assert dials_again == again
    assert words in explanation


def test_a_step_that_ran_is_never_repeated_whatever_it_printed():
    assert advice("c-web-0-prepare", f"Process exited with status 1: running:\n{REFUSED}", 1) is None


def test_only_control_planes_are_sent_the_controller():
    def has_controller(step):
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(step.inputs["stdin"]))) as tar:
            return "controller/decisions.py" in tar.getnames()

    graph = build({"node_pools": {"web": {}}})
    carriers = {
        name for name, step in graph.of("Command").items() if "connection" in step.inputs and has_controller(step)
    }
    of_the_cluster = ("found", "before-restart", "membership", "coredns", "settle")
    assert carriers == {f"c-{step}" for step in (*of_the_cluster, "control-plane-0-roll", "control-plane-0-join")}
