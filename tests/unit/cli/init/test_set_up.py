"""The set-up of `init`, with a Pulumi and a pip that only take notes. The lab runs the real ones."""

import os
import stat
from types import SimpleNamespace

import click
import pytest

from kube_hetzner.cli.init.questions import Flags
from tests.unit.cli.init.test_init import refusal, run_init

PULUMI = """#!/bin/sh
echo "$* <$(cat) with $PULUMI_CONFIG_PASSPHRASE_FILE" >>"$HOME/calls"
case $2 in
  whoami) echo "{\\"url\\": \\"${PULUMI_BACKEND_URL:-https://app.pulumi.com/me}\\"}" ;;
  stack) echo "${STACKS:-[]}" ;;
esac
"""


def write_program(path, text):
    path.parent.mkdir(parents=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def user(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PULUMI_")]:
        monkeypatch.delenv(name)
    write_program(tmp_path / "bin/pulumi", PULUMI)
    write_program(tmp_path / "shop/.venv/bin/pip", '#!/bin/sh\necho "pip $*" >>"$HOME/calls"; exit ${PIP_STATUS:-0}')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.defpath}")
    passphrase = tmp_path / ".pulumi/kube-hetzner.passphrase"
    return SimpleNamespace(shop=tmp_path / "shop", passphrase=passphrase, calls=(tmp_path / "calls").read_text)


def test_a_newcomer_gets_a_login_a_private_passphrase_and_stacks_with_the_token(user, hetzner):
    said = run_init(user.shop, "--yes", hetzner=hetzner, sets_up=True)
    assert stat.S_IMODE(user.passphrase.stat().st_mode) == 0o600
    assert len(user.passphrase.read_text()) > 32
    assert [line.removeprefix("--non-interactive ") for line in user.calls().splitlines()[2:]] == [
        f"login file://{user.shop.parent} < with ",
        f"stack init prod < with {user.passphrase}",
        f"config set --stack prod --secret --path hcloud:token <{hetzner.token} with {user.passphrase}",
        f"stack init dev < with {user.passphrase}",
        f"config set --stack dev --secret --path hcloud:token <{hetzner.token} with {user.passphrase}",
        "pip install --quiet --disable-pip-version-check -r requirements.txt",
    ]
    assert hetzner.token not in said
    assert said.endswith("    export PULUMI_CONFIG_PASSPHRASE_FILE=~/.pulumi/kube-hetzner.passphrase\n    pulumi up\n")


def test_a_passphrase_in_use_is_kept(user):
    user.passphrase.parent.mkdir()
    user.passphrase.write_text("in use")
    run_init(user.shop, sets_up=True)
    assert user.passphrase.read_text() == "in use"


@pytest.mark.parametrize(
    "variables", [{"PULUMI_ACCESS_TOKEN": "a"}, {"PULUMI_BACKEND_URL": "s3://state", "PULUMI_CONFIG_PASSPHRASE": ""}]
)
def test_the_users_own_backend_and_secrets_provider_stay(user, variables):
    assert "export" not in run_init(user.shop, sets_up=True, **variables)
    assert ("login" in user.calls(), user.passphrase.exists()) == (False, False)


def test_a_token_that_hetzner_refuses_is_not_stored_where_it_would_hide_a_right_one(user, hetzner):
    said = run_init(user.shop, hetzner=hetzner, sets_up=True, HCLOUD_TOKEN="w" * 64)
    assert "hcloud:token" not in user.calls()
    assert "    pulumi config set --stack dev --secret hcloud:token\n" in said


def test_another_projects_stacks_are_not_given_new_settings(user):
    said = refusal(user.shop / "shop", sets_up=True, STACKS='[{"name": "prod"}]')
    assert "already has a project shop, with the stacks prod. Give another --name" in said
    assert ("login" in user.calls(), user.passphrase.exists()) == (False, False)


def test_without_pulumi_nothing_is_written(user):
    assert "get.pulumi.com" in refusal(user.shop / "shop", sets_up=True, PATH="")


def test_after_a_failure_the_files_stay_with_the_steps_that_are_left(user, monkeypatch):
    said = []
    monkeypatch.setattr(click, "echo", lambda text="": said.append(text))
    with pytest.raises(click.ClickException, match=r"pip install .* failed"):
        run_init(user.shop, sets_up=True, PIP_STATUS="1")
    assert (user.shop / "Pulumi.dev.yaml").exists()
    assert "    .venv/bin/pip install --quiet -r requirements.txt" in "".join(said)


def test_on_a_terminal_it_asks_again_for_a_wrong_token_and_stores_the_buckets_keys(user, hetzner, monkeypatch):
    typed = iter(["short", "w" * 64, f" {hetzner.token} ", "the-access-key", "the-secret-key", "my own words"])
    monkeypatch.setattr(Flags, "is_asking", True)
    monkeypatch.setattr(click, "prompt", lambda *_, **__: next(typed))
    flags = "--name shop --location nbg1 --server-type cx23 --workers 0 --bucket s3.test/backups --domain none"
    said = run_init(user.shop, *flags.split(), hetzner=hetzner, sets_up=True, HCLOUD_TOKEN="")
    assert f"hcloud:token <{hetzner.token} " in user.calls()
    assert "--stack prod --secret --path backups.s3.secretKey <the-secret-key " in user.calls()
    assert "--stack dev --secret --path backups" not in user.calls()
    assert user.passphrase.read_text() == "my own words\n"
    assert ("config set" in said, "export" in said) == (False, False)
