"""A project of `init --yes` follows the manual's page for teams, and its workflow runs against a mock of GitHub."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.lab import client, s3
from tests.lab.github import api
from tests.lab.github.runner import Runner
from tests.lab.places import CHECKOUT
from tests.lab.stack import mirror_settings

from ..newcomer import Newcomer

BLOCKS = re.findall(r"(?ms)^```sh\n(.*?)^```$", (CHECKOUT / "docs/teams.md").read_text())
URL = f"s3://my-state?endpoint={s3.ENDPOINT}&use_path_style=true&region=fsn1"
# The AWS library in Pulumi would otherwise ask a metadata service.
NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true"}
KEYS = f"export AWS_ACCESS_KEY_ID={s3.KEYS['accessKey']} AWS_SECRET_ACCESS_KEY={s3.KEYS['secretKey']}"
IN_A_NEW_SHELL = ("cd shop", KEYS, "export PULUMI_CONFIG_PASSPHRASE_FILE=~/.pulumi/kube-hetzner.passphrase")


def from_the_manual(words):
    [block] = [each for each in BLOCKS if words in each]
    block = block.replace("export AWS_ACCESS_KEY_ID=... AWS_SECRET_ACCESS_KEY=...", KEYS)
    return block.replace("https://fsn1.your-objectstorage.com", s3.ENDPOINT)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    home, project = tmp_path_factory.mktemp("home"), client.Project(client.new_project(real_pods=True))
    user = Newcomer(home)
    user.env |= api.AUTHOR | NO_METADATA
    (home / "small.json").write_text(json.dumps(mirror_settings() | {"control_plane": {"count": 1}}))
    flags = "--yes --name team --workers 0 --domain team.test --settings small.json"
    printed = user.run(f"HCLOUD_TOKEN={project.token} kube-hetzner init shop {flags}")
    first_up = user.run(*re.findall(r"(?m)^    (\S.*)", printed))
    s3.new_bucket("my-state")
    with api.served(home / "origin") as repository:
        machine = tmp_path_factory.mktemp("runner")
        (machine / "plugins").symlink_to((home / ".pulumi/plugins").resolve())
        runner = Runner(repository, user.env | {"HOME": str(machine), "PULUMI_HOME": str(machine)}, home / "shop/.venv")
        yield SimpleNamespace(user=user, project=project, repository=repository, runner=runner, first_up=first_up)
    project.discard()


def push(team, branch, *edits):
    lines = [f"git checkout --quiet -B {branch}", *edits, "git add --all", "git commit --quiet --allow-empty -m Edit"]
    team.user.run(*IN_A_NEW_SHELL, *lines, f"git push --quiet --force ../origin {branch}")


def outcomes(jobs):
    return {name: job.has_passed for name, job in jobs.items()}


def servers(team):
    return sorted(each["name"].rpartition("-")[0] for each in team.project.all("servers"))


def test_with_the_zone_elsewhere_the_first_up_prints_the_record_to_add(team):
    address = team.project.server("team-dev")["public_net"]["ipv4"]["ip"]
    assert f'"dev.team.test. A {address}"' in team.first_up


def test_the_stacks_move_to_a_bucket_and_a_colleague_previews_no_change(team, tmp_path):
    team.user.run(*IN_A_NEW_SHELL, from_the_manual("stack export"), "git init --quiet")
    push(team, "main")
    assert not [*Path(team.user.home, "shop").glob("*.state.json")]
    passphrase = (team.user.home / ".pulumi/kube-hetzner.passphrase").read_text().strip()
    (tmp_path / "plugins").symlink_to((team.user.home / ".pulumi/plugins").resolve())
    joining = from_the_manual("-m venv").replace(
        "PULUMI_CONFIG_PASSPHRASE=...", f"PULUMI_CONFIG_PASSPHRASE={passphrase}"
    )
    own = f"export HOME={tmp_path} PULUMI_HOME={tmp_path} PULUMI_EXPECT_NO_CHANGES=true"
    said = team.user.run(f"git clone --quiet origin {tmp_path}/clone", own, f"cd {tmp_path}/clone", joining)
    assert re.search(r"Resources:\n +\d+ unchanged", said)

    assert team.runner.trigger("push") == {}  # It does nothing until the repository has its variable.
    team.runner.variables["PULUMI_BACKEND_URL"] = URL
    team.runner.secrets |= {"STATE_ACCESS_KEY": s3.KEYS["accessKey"], "STATE_SECRET_KEY": s3.KEYS["secretKey"]}
    team.runner.secrets["PULUMI_CONFIG_PASSPHRASE"] = passphrase


def test_a_pull_request_gets_one_comment_for_each_stack_and_a_fork_gets_no_job(team):
    push(team, "workers", "pulumi config set --stack dev --path nodePools.web.count many")
    assert team.runner.trigger("pull_request", "workers", source="stranger/shop") == {}
    assert team.runner.trigger("pull_request", "workers", actor="dependabot[bot]") == {}
    assert outcomes(team.runner.trigger("pull_request", "workers")) == {"preview dev": False, "preview prod": True}
    dev, prod = team.repository.comments
    assert re.search(r"(?s)This change is refused.*node_pools\.web\.count", dev["body"])
    assert "This cluster costs" in prod["body"]

    careless = "import os, pulumi; pulumi.log.warn('careless ' + os.environ.get('GITHUB_TOKEN', 'without the token'))"
    edits = [
        f"pulumi config set --stack dev --path {each}" for each in ("nodePools.web.count 1", "ingress.floatingIp true")
    ]
    push(team, "workers", *edits, f'echo "{careless}" >>__main__.py')
    assert outcomes(team.runner.trigger("pull_request", "workers", only="preview dev")) == {"preview dev": True}
    assert len(team.repository.comments) == 2
    assert re.search(r"This cluster costs [\d.]+ EUR a month, \+[\d.]+ on today", dev["body"])
    assert "The address ingress_ip" in dev["body"]
    assert "team-dev-web-0 (hcloud:index/server:Server) would be created." in dev["body"]
    assert "careless" not in dev["body"]
    assert servers(team) == ["team-dev-control-plane-0"]


def test_a_merge_reaches_staging_and_production_only_after_approval(team):
    push(
        team,
        "main",
        "git checkout main~1 -- Pulumi.dev.yaml",
        "pulumi config set --stack dev --path nodePools.web.count 1",
    )
    jobs = team.runner.trigger("push")
    assert outcomes(jobs) == {"staging": True, "production": False}
    assert "nobody has approved this run" in jobs["production"].log
    assert servers(team) == ["team-dev-control-plane-0", "team-dev-web-0"]
    jobs = team.runner.trigger("push", approves="production")
    assert outcomes(jobs) == {"staging": True, "production": True}
    assert "team-prod-control-plane-0" in servers(team)
    assert "careless without the token" in jobs["production"].log


def test_the_schedule_finds_drift_and_changes_nothing(team):
    assert outcomes(team.runner.trigger("schedule", only="drift dev")) == {"drift dev": True}
    [firewall] = [each for each in team.project.all("firewalls") if each["name"].startswith("team-dev-nodes")][:1]
    rules = [*firewall["rules"], {"direction": "in", "protocol": "tcp", "port": "5432", "source_ips": ["0.0.0.0/0"]}]
    team.project.call("POST", f"firewalls/{firewall['id']}/actions/set_rules", rules=rules)
    [job] = team.runner.trigger("schedule", only="drift dev").values()
    assert not job.has_passed
    assert "what runs differs from the stack's file" in job.log
    assert "port 5432" in job.log
    assert len(team.project.call("GET", f"firewalls/{firewall['id']}")["firewall"]["rules"]) == len(rules)
    team.user.run(*IN_A_NEW_SHELL, re.search(r"then run: (.*)", job.log)[1] + " --skip-preview")


def test_a_new_patch_is_proposed_once_and_its_merge_upgrades_staging(team):
    repository = team.repository
    [job] = team.runner.trigger("schedule", only="patch").values()
    assert (job.has_passed, "Allow GitHub Actions to create" in job.log) == (False, True)
    repository.lets_actions_open_pull_requests = True
    assert outcomes(team.runner.trigger("schedule", only="patch")) == {"patch": True}
    [proposal] = repository.pull_requests
    assert proposal["title"] == "Upgrade k3s to v1.36.7+k3s1"
    assert proposal["body"].count("This upgrades k3s from v1.36.6+k3s1 to v1.36.7+k3s1") == 2
    assert repository.git("diff", "--numstat", "main", proposal["head"]).split() == [
        *("1", "0", "Pulumi.dev.yaml"),
        *("1", "0", "Pulumi.prod.yaml"),
    ]
    proposal["state"] = "closed"
    [job] = team.runner.trigger("schedule", only="patch").values()
    assert f"This has been proposed already: {proposal['html_url']}" in job.log
    assert (job.has_passed, repository.pull_requests) == (True, [proposal])
    repository.git("branch", "--force", "main", proposal["head"])
    assert outcomes(team.runner.trigger("push", only="staging")) == {"staging": True}
    assert "v1.36.7+k3s1" in team.project.console("team-dev-web-0", "k3s --version", capture_output=True).stdout
    assert "no patch to propose" in team.runner.trigger("schedule", only="patch")["patch"].log


def test_no_secret_has_reached_a_log_a_comment_or_the_repository(team):
    repository, outputs = team.repository, "pulumi stack output --stack dev --json --show-secrets 2>/dev/null"
    state = json.loads(team.user.run(*IN_A_NEW_SHELL, outputs))
    secrets = [team.project.token, state["k3s_token"], *team.runner.secrets.values(), *repository.tokens]
    secrets += [state[key].splitlines()[1] for key in ("client_key", "ssh_private_key")]
    texts = [each["body"] for each in (*repository.comments, *repository.pull_requests)]
    public = "\n".join([*team.runner.logs, *texts, repository.git("log", "--all", "--patch")])
    assert [secret for secret in secrets if secret in public] == []
