"""The command lines of `ssh`, as OpenSSH itself reads them, and the piping of a file."""

import os
import shlex
import stat
import subprocess
from pathlib import Path

import pytest

from kube_hetzner.remote import ssh
from kube_hetzner.remote.ssh import Login, open_client, pipe_as_root

GATE = Login("192.0.2.1", user="jump", host_key="ssh-ed25519 GATE")
NODE = Login("192.0.2.2", 2222, "deploy", "the key", bastion=GATE, host_key="ssh-ed25519 NODE")


def hops(line):
    """Returns the settings that ssh would use for each hop, the machine's first. `-G` connects to nothing."""
    printed = subprocess.check_output([line[0], "-G", *line[1:]], text=True, stdin=subprocess.DEVNULL)
    settings = dict(each.split(" ", 1) for each in printed.splitlines())
    proxy = settings.get("proxycommand", "").replace("[%h]:%p", "node:22")
    return [settings, *(hops(shlex.split(proxy)) if proxy else [])]


def test_every_hop_trusts_only_its_own_host_key():
    with open_client("another key") as client:
        found = hops(client.command(NODE, ["-F", os.devnull]))
        trusted = [Path(each["userknownhostsfile"]).read_text() for each in found]
    assert trusted == ["* ssh-ed25519 NODE\n", "* ssh-ed25519 GATE\n"]
    assert {(each["stricthostkeychecking"], each["globalknownhostsfile"]) for each in found} == {("true", "none")}
    assert [(each["user"], each["port"]) for each in found] == [("deploy", "2222"), ("jump", "22")]
    assert [each["identitiesonly"] for each in found] == ["yes", "no"]  # The bastion's key is in the agent.


def test_a_login_without_a_host_key_goes_by_the_known_hosts():
    with open_client("192.0.2.1 key") as client:
        [found] = hops(client.command(Login("192.0.2.1"), ["-F", os.devnull]))
        assert Path(found["userknownhostsfile"]).read_text() == "192.0.2.1 key\n"


def test_a_key_is_unlocked_in_a_private_file_that_does_not_stay(tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "open sesame", "-f", tmp_path / "key"], check=True)
    with open_client() as client:
        line = client.command(Login("192.0.2.1", private_key=(tmp_path / "key").read_text(), passphrase="open sesame"))
        key = Path(line[line.index("-i") + 1])
        assert stat.S_IMODE(key.stat().st_mode) == 0o600
        subprocess.run(["ssh-keygen", "-y", "-P", "", "-f", key], check=True, capture_output=True)
    assert not key.parent.exists()
    assert "sesame" not in str(line)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "saved").write_text("heirloom")
    return tmp_path / "saved"


@pytest.fixture
def fake_ssh(tmp_path, monkeypatch):
    """Puts a script in the place of ssh. Returns a function that gives the script its body."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    monkeypatch.setattr(ssh, "PAUSE_SECONDS", 0)
    (tmp_path / "ssh").touch(0o700)
    return lambda body: (tmp_path / "ssh").write_text(f"#!/bin/sh\n{body}\n")


def test_a_pipe_uses_sudo_and_none_of_the_users_files_on_any_hop(file, fake_ssh):
    fake_ssh(f'printf "%s\\n" "$@" >{file}.words')
    pipe_as_root(NODE, ["cat", "a b"], file, seconds=60)
    words = file.with_suffix(".words").read_text().splitlines()
    [proxy] = [word for word in words if word.startswith("-oProxyCommand=")]
    for hop in (words, shlex.split(proxy)):
        assert hop[hop.index("-F") + 1] == os.devnull
        assert {"-oIdentityFile=none", "-oBatchMode=yes"} <= set(hop)
    assert words[-1] == "sudo -n cat 'a b'"


def test_a_lost_connection_is_tried_again_from_the_start_of_the_file(file, fake_ssh):
    fake_ssh(f"test -e {file}.copy; first=$?; cat >{file}.copy; exit $((first * 255))")
    pipe_as_root(GATE, ["true"], file, seconds=60)
    assert file.with_suffix(".copy").read_bytes() == file.read_bytes()


def test_a_pipe_has_a_time_limit(file, fake_ssh):
    fake_ssh("exec sleep 5")
    with pytest.raises(OSError, match="had not ended"):
        pipe_as_root(GATE, ["true"], file, seconds=0.1)
