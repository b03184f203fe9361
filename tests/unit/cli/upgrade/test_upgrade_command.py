"""`upgrade`, with a Pulumi that only takes notes. The lab runs it on a cluster."""

import json

import click
import pytest

from kube_hetzner.cli.messages import CommandError
from kube_hetzner.cli.stack.cluster import StoredCluster
from kube_hetzner.cli.upgrade import command
from kube_hetzner.cli.upgrade.channels import Releases, choose_target, read_releases, read_target
from kube_hetzner.lifecycle.table import MINORS
from tests.unit.cli.states import CLUSTER, ROOT, NotedStack, resource, urn

FIRST, PATCH, NEXT, LAST = "v1.35.0+k3s1", "v1.35.4+k3s1", "v1.36.7+k3s1", "v1.37.2+k3s1"
RELEASES = Releases({35: PATCH, 36: NEXT, 37: LAST, 38: "v1.38.0+k3s1"}, stable=36)
KEY = "kube-hetzner:k3s_version"


class UpgradedStack(NotedStack):
    """`recorded` is the setting of the last complete `up`."""

    def __init__(self, config, *, running=FIRST, recorded=FIRST, reads_configuration=True, refuses=None, **options):
        super().__init__(**options)
        self.config, self.ups, self._refuses = config, [], refuses
        self.applied, self.record = {}, {}
        self._run(running, recorded)
        stashes = {"applied": self.applied, "settings": self.record}
        self.resources += [
            resource(urn(f"prod-{name}", "Stash"), CLUSTER, inputs=each) for name, each in stashes.items()
        ]
        self.resources += [resource(urn("prod-has-no-settings", "Stash"), ROOT)] * reads_configuration

    def _run(self, version, recorded):
        self.applied["input"] = json.dumps({"version": version})
        self.record["input"] = json.dumps(
            {"location": {}, **({"k3s_version": {"shown": recorded}} if recorded else {})}
        )

    def read_again(self):
        return self

    def configuration(self):
        return dict(self.config)

    def pulumi(self, _, verb, *arguments):
        self.config.pop(arguments[0]) if verb == "rm" else self.config.update([arguments[1:]])

    def preview(self, variables):
        if self._refuses in self.config.values():
            raise CommandError("the gate refuses")
        return super().preview(variables)

    def up(self, flags, variables):
        [version] = self.config.values()
        self.ups.append(version)
        self._run(version, version)
        return 0


@pytest.fixture
def upgrade(monkeypatch):
    def run(stack, to=None):
        monkeypatch.setattr(command, "read_releases", lambda _: RELEASES)
        monkeypatch.setattr(command, "require_health", lambda *_, **__: stack.ups.append("status"))
        command.upgrade(StoredCluster(stack), to=to, channels="", only_plan=False, yes=True)
        return stack.ups

    return run


def test_each_step_is_written_under_the_users_key_with_a_status_between(upgrade):
    stack = UpgradedStack({KEY: "1.35.0+k3s1"})
    assert upgrade(stack) == ["status", PATCH, "status", NEXT, "status"]
    assert stack.config == {KEY: NEXT}


@pytest.mark.parametrize(
    ("named", "running", "ups"),
    [
        ("v1.36.2+k3s1", PATCH, ["v1.36.2+k3s1", NEXT]),  # A newer patch has come since the interruption.
        (NEXT, NEXT, [NEXT]),  # Every node has it, and the `up` has not ended.
        (LAST, PATCH, [NEXT, LAST]),  # The user has asked for too long a step.
    ],
)
def test_it_goes_on_from_what_the_stack_names(upgrade, named, running, ups):
    stack = UpgradedStack({KEY: named}, running=running, recorded=PATCH)
    assert [each for each in upgrade(stack) if each != "status"] == ups


@pytest.mark.parametrize(("refused", "left"), [(PATCH, {}), (NEXT, {"k3sVersion": PATCH})])
def test_a_version_that_the_gate_refuses_is_taken_back(upgrade, refused, left):
    stack = UpgradedStack({}, recorded=None, refuses=refused)
    with pytest.raises(CommandError, match="the gate refuses"):
        upgrade(stack)
    assert stack.config == left


def test_another_edit_stops_it(upgrade):
    message = "These settings change:\n  - k3s_version changes.\n  - protect changes.\n"
    stack = UpgradedStack({KEY: FIRST}, previewed={"diagnostics": [{"urn": CLUSTER, "message": message}]})
    with pytest.raises(CommandError, match=r"edits:\n  - protect changes.\nUndo"):
        upgrade(stack)
    assert (stack.config, stack.ups) == ({KEY: FIRST}, ["status"])


@pytest.mark.parametrize("options", [{"recorded": FIRST}, {"recorded": None, "reads_configuration": False}])
def test_for_a_version_in_code_it_prints_the_steps(upgrade, capsys, options):
    stack = UpgradedStack({}, **options)
    with pytest.raises(CommandError, match="in your program's code"):
        upgrade(stack, "1.36")
    assert capsys.readouterr().out.splitlines()[1:] == [f"  1. {PATCH}", f"  2. {NEXT}"]
    assert (stack.config, stack.ups) == ({}, [])


@pytest.mark.parametrize(("to", "target"), [("1.35", PATCH), (" V1.37 ", LAST), ("1.36.2+k3s1", "v1.36.2+k3s1")])
def test_the_target(to, target):
    assert choose_target(read_target(to), FIRST, RELEASES) == target


@pytest.mark.parametrize(
    ("to", "refusal"),
    [("1.34", "cannot go back"), ("1.38", "update kube-hetzner"), ("1.36.2", "write a minor"), ("", "write a minor")],
)
def test_a_target_that_cannot_be(to, refusal):
    with pytest.raises(click.ClickException, match=refusal):
        choose_target(read_target(to), FIRST, RELEASES)


def test_the_default_goes_neither_back_nor_past_what_is_known():
    assert choose_target(None, "v1.37.9+k3s1", RELEASES) == "v1.37.9+k3s1"
    assert choose_target(None, FIRST, RELEASES._replace(stable=38)) == LAST
    assert choose_target(None, FIRST, RELEASES._replace(stable=None)) == PATCH


@pytest.mark.parametrize("text", ["<html>", "[]", '{"data": [{"latest": 1}]}'])
def test_channels_that_cannot_be_read_leave_the_table(tmp_path, capsys, text):
    (tmp_path / "channels").write_text(text)
    assert read_releases((tmp_path / "channels").as_uri()).newest[36] == MINORS[36].newest_patch
    assert "could not be read" in capsys.readouterr().err
