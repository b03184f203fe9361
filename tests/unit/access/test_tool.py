import json
import os
import socket
import subprocess

import pytest

from kube_hetzner import ClusterAccess, SettingsError, ToolRun
from kube_hetzner.access.kubeconfig import Kubeconfig
from tests.unit.graph import run


def steps(token="hunter2", **options):
    kubeconfig = str(Kubeconfig.of("a", server="https://a", ca_certificate="CA", user={"token": token}))
    return run(
        lambda: ToolRun("t", ClusterAccess.from_kubeconfig("a", kubeconfig), **options), stashed={"t-salt": "x"}
    ).of("Command")


def trigger(**options):
    return steps(**{"command": "tool", "files": "chart"} | options)["t-run"].request.replacement_trigger


def execute(step, folder, **job):
    stdin = json.dumps(json.loads(step.inputs["stdin"]) | job)
    env = os.environ | {"TMPDIR": str(folder)}
    return subprocess.run(step.inputs["interpreter"], input=stdin, env=env, text=True, capture_output=True)


def test_it_runs_again_for_new_content_and_not_for_new_credentials_or_another_checkout(tmp_path, monkeypatch):
    for checkout in ("one", "two"):
        (tmp_path / checkout / "chart/deep").mkdir(parents=True)
        (tmp_path / checkout / "chart/deep/values.yaml").write_text("a: 1")
    monkeypatch.chdir(tmp_path / "one")
    first = trigger()
    monkeypatch.chdir(tmp_path / "two")
    assert trigger(token="other", dir=tmp_path / "two") == first != trigger(command="other")
    (tmp_path / "two/chart/deep/values.yaml").write_text("a: 2")
    assert trigger() != first


def test_a_missing_file_is_refused():
    with pytest.raises(SettingsError, match="files: there is no missing"):
        steps(command="tool", files=["missing"])


def test_the_kubeconfig_is_a_private_file_that_goes_when_the_tool_fails(tmp_path):
    step = steps(command='ls -l "$KUBECONFIG"; cat "$KUBECONFIG"; echo "$A"; exit 3', env={"A": "$(b)"})["t-run"]
    assert step.is_secret("stdin")
    result = execute(step, tmp_path)
    assert (result.returncode, result.stdout[:10]) == (3, "-rw-------")
    assert result.stdout.endswith("current-context: a\n$(b)\n")
    assert list(tmp_path.iterdir()) == []


def test_a_dead_cluster_of_the_same_stack_does_not_block_destroy(tmp_path):
    step = steps(command="tool", destroy=["echo", "ran"])["t-destroy"]
    with socket.create_server(("127.0.0.1", 0)) as api:
        server = f"https://127.0.0.1:{api.getsockname()[1]}"
        assert execute(step, tmp_path, skip_unless_answers=server).stdout == "ran\n"
    assert "was not run" in execute(step, tmp_path, skip_unless_answers=server).stdout
