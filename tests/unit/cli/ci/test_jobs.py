"""What the jobs tell GitHub's mock. The lab runs the whole workflow."""

import os

import pytest

from kube_hetzner.cli.ci import jobs
from kube_hetzner.cli.ci.github import GitHub
from kube_hetzner.cli.ci.summary import Summary
from kube_hetzner.cli.messages import CommandError
from tests.lab.github import api
from tests.unit.cli.states import CLUSTER, CLUSTER_TYPE, ROOT, NotedStack, server_urn, urn


@pytest.fixture
def repository(tmp_path, monkeypatch):
    with api.served(tmp_path / "origin") as repository:
        token = repository.new_token({"pull-requests": "write", "actions": "read"})
        variables = {
            "TOKEN": token,
            "API_URL": repository.url,
            "REPOSITORY": api.NAME,
            "RUN_ID": "1",
            "EVENT_NAME": "push",
        }
        for name, value in variables.items():
            monkeypatch.setenv(f"GITHUB_{name}", value)
        yield repository


def markdown(*diagnostics, steps=(), has_failed=False):
    fields = [dict(zip(("urn", "severity", "message"), each, strict=True)) for each in diagnostics]
    return Summary.of("prod", {"diagnostics": fields, "steps": steps}, has_failed=has_failed).markdown()


def test_a_summary_has_our_sentences_and_the_names_of_resources_and_nothing_else():
    step = urn("prod-roll", CLUSTER_TYPE, "command:remote:Command")
    text = markdown(
        (CLUSTER, "info", "This cluster costs 9 EUR"),
        (ROOT, "warning", "a marker from the program"),
        (CLUSTER, "info#err", "a marker from stderr"),
        (step, "warning", "a marker from a plugin"),
        steps=[
            {"op": "replace", "urn": server_urn("web-0"), "newState": {"inputs": {"a": "a marker among the inputs"}}},
            {"op": "update", "urn": step},
            {"op": "update", "urn": urn("mine", "command:local:Command")},
            {"op": "refresh", "urn": server_urn("web-1")},
        ],
    )
    assert "This cluster costs 9 EUR" in text
    assert "prod-web-0 (hcloud:index/server:Server) would be replaced.\nmine (" in text
    assert "own steps and records that would change: 1." in text
    assert ("marker" in text, "web-1" in text) == (False, False)


def test_of_the_errors_only_a_refusal_is_quoted():
    assert "marker" not in markdown((ROOT, "error", "error: ValueError: a marker"), has_failed=True)
    assert "location: no" in markdown(
        (ROOT, "error", "error: These settings need a fix:\n  location: no"), has_failed=True
    )


def test_the_users_text_stays_in_its_block_and_within_the_limit():
    assert "\n`````text\n````\n@everyone\n`````\n" in markdown((CLUSTER, "warning", "````\n@everyone"))
    assert len(markdown((CLUSTER, "warning", "a" * 10**5))) < api.MAX_BODY / 4


def test_a_subject_keeps_one_comment_even_on_a_later_page_and_a_persons_copy_stays(repository):
    github = GitHub.of_this_job()
    assert "GITHUB_TOKEN" not in os.environ
    github.comment(7, "dev", "first")
    [ours] = repository.comments
    copies = [ours | {"id": number, "user": {"type": "User"}} for number in range(100)]
    repository.comments[:] = [*copies, ours | {"id": 100}]
    github.comment(7, "dev", "second")
    github.comment(7, "prod", "third")
    assert [each["body"].partition("\n")[2] for each in repository.comments] == ["first"] * 100 + ["second", "third"]


@pytest.mark.parametrize(
    ("state", "environment", "event", "goes_ahead"),
    [
        ("approved", "Production", "push", True),
        ("approved", "staging", "push", False),
        ("rejected", "production", "push", False),
        ("pending", "production", "workflow_dispatch", True),
    ],
)
def test_production_needs_an_approval(repository, monkeypatch, state, environment, event, goes_ahead):
    monkeypatch.setenv("GITHUB_EVENT_NAME", event)
    repository.approvals[1], stack = [{"state": state, "environments": [{"name": environment}]}], NotedStack()
    if goes_ahead:
        jobs.up(stack, check=False, approved_for="production")
    else:
        with pytest.raises(CommandError, match="nobody has approved"):
            jobs.up(stack, check=False, approved_for="production")
    assert stack.calls == [("up", "--yes", {})] * goes_ahead


def test_outside_github_its_options_are_refused_before_pulumi_runs(monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    with pytest.raises(CommandError, match="needs GITHUB_TOKEN"):
        jobs.preview(NotedStack(), 7)


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_patch_counts_as_proposed_even_if_its_pull_request_is_closed(repository, state):
    repository.pull_requests.append({"head": "kube-hetzner/one", "state": state, "html_url": "https://github.test/1"})
    github = GitHub.of_this_job()
    assert github.pull_request_from("kube-hetzner/one") == "https://github.test/1"
    assert github.pull_request_from("kube-hetzner/another") is None
