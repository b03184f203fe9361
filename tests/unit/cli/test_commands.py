"""The command line, with a `pulumi` that prints a state and an `ssh` that prints its arguments."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from kube_hetzner.cli import main

KUBECONFIG = "marker-for-the-kubeconfig\n"
NODE = {"name": "dev-web-0-abc", "role": "worker", "ipv4": "192.0.2.7", "private_ip": "10.0.0.2", "urn": "u"}


def secret(value):
    return {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": json.dumps(value)}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    outputs = {"kubeconfig": secret(KUBECONFIG), "ssh_private_key": secret("key"), "known_hosts": "192.0.2.7 key"}
    outputs |= {"nodes": {"web-0": NODE | {"server_id": "7"}}}
    root = {"urn": "urn:pulumi:dev::shop::pulumi:pulumi:Stack::shop-dev", "type": "pulumi:pulumi:Stack"}
    root["outputs"] = {f"blue_{name}": value for name, value in outputs.items()}
    (tmp_path / "state").write_text(json.dumps({"deployment": {"resources": [root]}}))
    for name, script in {"pulumi": 'echo "$*" >"${0%/*}/called"; cat "${0%/*}/state"', "ssh": 'echo "$*"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return tmp_path


def test_help_and_version_import_nothing_of_pulumi():
    program = "import sys, kube_hetzner.cli as c; c.main(['-h']); c.main(['--version']); print(*sys.modules)"
    *_, said, modules = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert said == f"kube-hetzner {version('kube-hetzner')}"
    assert [name for name in modules.split() if name.startswith(("pulumi", "pydantic", "hcloud"))] == []


@pytest.mark.parametrize(
    "line",
    ["-s dev -C there --prefix blue_ kubeconfig", "--stack other kubeconfig --stack=dev --cwd there --prefix blue_"],
)
def test_the_stack_is_chosen_before_or_after_the_command(line, folder, capfd):
    assert main(line.split()) == 0
    assert capfd.readouterr().out == KUBECONFIG
    assert (folder / "called").read_text() == "stack export --show-secrets -s dev -C there\n"


def test_a_snapshots_name_is_not_taken_for_the_stacks(folder, monkeypatch):
    asked = []
    monkeypatch.setattr("kube_hetzner.cli.commands.snapshots.download_snapshot", lambda *given: asked.append(given))
    assert main(["snapshots", "download", "nightly", "-s", "dev"]) == 0
    assert [(cluster.stack.name, snapshot) for cluster, snapshot, _ in asked] == [("dev", "nightly")]


def test_exec_passes_on_the_kubeconfig_and_the_status(capfd):
    assert main(["--prefix=blue_", "exec", "--", "sh", "-c", 'cat "$KUBECONFIG"; exit 7']) == 7
    assert capfd.readouterr().out == KUBECONFIG


@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("ssh web-0 -- ls -l", "ls -l"),
        ("ssh dev-web-0-abc hostname", "hostname"),
        ("logs web-0 -f", "journalctl --no-pager --unit=k3s --unit=k3s-agent --lines=200 --follow"),
    ],
)
def test_ssh_verifies_the_host_key(line, end, capfd):
    assert main(["--prefix=blue_", *line.split()]) == 0
    called = capfd.readouterr().out
    assert "-oStrictHostKeyChecking=yes" in called
    assert called.endswith(f"-p 22 -l root -- 192.0.2.7 {end}\n")


def test_nodes_are_completed(monkeypatch, capfd):
    words = {
        "_KUBE_HETZNER_COMPLETE": "bash_complete",
        "COMP_WORDS": "kube-hetzner --prefix blue_ logs w",
        "COMP_CWORD": "4",
    }
    for name, value in words.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit):
        main([])
    assert capfd.readouterr().out == "plain,web-0\n"


def test_a_missing_output_names_the_prefix_that_has_it():
    with pytest.raises(SystemExit, match=r"no output kubeconfig\. Choose a cluster with one of: --prefix blue_"):
        main(["kubeconfig"])


def test_a_failure_of_pulumi_shows_its_reason_and_nothing_of_the_state(folder):
    (folder / "pulumi").write_text(f"#!/bin/sh\necho {KUBECONFIG}echo 'error: incorrect passphrase' >&2; exit 1")
    with pytest.raises(SystemExit, match=r"^kube-hetzner: `pulumi stack` failed: incorrect passphrase$"):
        main(["status"])


def test_an_unforeseen_error_is_one_message_that_quotes_nothing(folder):
    (folder / "state").write_text(KUBECONFIG)
    with pytest.raises(SystemExit, match=r"^kube-hetzner: an unexpected JSONDecodeError occurred\. Please report it\."):
        main(["kubeconfig"])


@pytest.mark.parametrize("line", ["reboot", "reboot --all web-0"])
def test_reboot_takes_nodes_or_all(line, capfd):
    assert main(line.split()) == 2
    assert "Name the nodes to reboot, or give --all" in capfd.readouterr().err
