"""The commands that `init --no-setup` prints."""

import os
import stat
import subprocess
from pathlib import Path

import pytest

from kube_hetzner.cli.init.setup.by_hand import steps_by_hand


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PULUMI_", "HCLOUD_"))]:
        monkeypatch.delenv(name)
    home = tmp_path / "my home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home)
    return home


def commands(folder="."):
    return [command for step in steps_by_hand(Path(folder)) for command in step.commands]


def test_a_newcomer_is_told_every_step(monkeypatch):
    monkeypatch.setenv("PATH", "")
    text = "\n".join(commands("my shop"))
    parts = ["cd 'my shop'", "-m venv .venv", "get.pulumi.com", "pulumi login", "PASSPHRASE_FILE=", "HCLOUD_TOKEN"]
    places = [text.index(part) for part in [*parts, "pulumi stack select --create dev", "pulumi up"]]
    assert places == sorted(places)


def test_someone_who_is_logged_in_keeps_their_state_and_their_passphrase(home, monkeypatch):
    (home / ".pulumi").mkdir()
    (home / ".pulumi/credentials.json").touch()
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", "")
    assert [command for command in commands() if "login" in command or "passphrase" in command] == []


def test_the_passphrase_is_private_and_survives_a_second_paste(home):
    lines = [command for command in commands() if "mkdir" in command or "passphrase" in command]
    script = "\n".join([*lines, 'cat "$PULUMI_CONFIG_PASSPHRASE_FILE"'])
    first, second = (subprocess.check_output(["bash", "-c", script]) for _ in range(2))
    assert first == second
    assert len(first) > 32
    assert stat.S_IMODE((home / ".pulumi/kube-hetzner.passphrase").stat().st_mode) == 0o600
