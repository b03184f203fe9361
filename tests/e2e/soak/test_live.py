"""`make live`, against the lab."""

import os
import re
import signal
import subprocess
import sys

import pytest

from tests.lab import client, s3
from tests.lab.places import CHECKOUT
from tests.lab.waiting import eventually
from tests.live import account, cost


@pytest.fixture
def project():
    project = client.Project(client.new_project(real_pods=True))
    project.set_conditions(max_servers=5, max_primary_ips=8)
    return project


def start(project, folder, **env):
    env = os.environ | env | {"HCLOUD_TOKEN": project.token, "PYTHONPATH": str(CHECKOUT)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(
        [sys.executable, "-m", "tests.live", "--yes"], cwd=folder, env=env, process_group=0, **pipes
    )


def await_scenario(run, name):
    said = []
    for line in run.stdout:
        said.append(line)
        if line == f"{name} ...\n":
            return
    pytest.fail("".join(said))


def test_all_scenarios_pass_in_a_new_account_and_order_no_more_than_was_said(project, tmp_path):
    bucket = s3.new_bucket("live")
    names = {"ENDPOINT": "endpoint", "BUCKET": "bucket", "ACCESS_KEY": "accessKey", "SECRET_KEY": "secretKey"}
    run = start(project, tmp_path, **{f"LIVE_S3_{name}": bucket[setting] for name, setting in names.items()})
    output = run.communicate()[0]
    assert run.returncode == 0, output
    report, orders = (tmp_path / "live-report.md").read_text(), client.request_counts(project.token)
    assert report.count("| passed |") == 11
    assert re.search(r"\| count primary ips \| \d+ of servers, and 0 of load balancers \|", report)
    assert re.search(r"\| node dies \| the data was back after \d+ s", report)
    assert "| encrypted volume | skipped, as the lab has no LUKS |" in report
    assert orders["POST /v1/volumes"] == cost.VOLUMES - 1
    assert (orders["POST /v1/servers"], orders["POST /v1/load_balancers"]) == (cost.SERVERS, cost.BALANCERS)
    assert project.inventory() == {}


def test_a_failure_leaves_nothing_but_what_somebody_else_has_made_since(project, tmp_path):
    run = start(project, tmp_path)
    await_scenario(run, "page through ingress")
    project.set_conditions(sold_out=["all"])
    project.call("POST", "volumes", name="theirs", size=10, location="nbg1")
    project.call(
        "POST", "volumes", name="pvc-1", size=10, location="nbg1", labels=project.server("control-plane-0")["labels"]
    )
    output = run.communicate()[0]
    report = (tmp_path / "live-report.md").read_text()
    assert run.returncode == 1
    assert "| scale up | failed |" in report, output
    assert "volume theirs" in output.partition("What the project still holds")[2]
    assert project.token not in report + output
    assert project.inventory() == {"volumes": ["theirs"]}


def test_ctrl_c_in_the_middle_of_an_up_leaves_nothing(project, tmp_path):
    run = start(project, tmp_path)
    await_scenario(run, "create")
    eventually(lambda: any(server["name"].startswith(account.NAME) for server in project.all("servers")), seconds=120)
    os.killpg(run.pid, signal.SIGINT)
    assert "create: stopped, as it was interrupted" in run.stdout.readline()
    os.killpg(run.pid, signal.SIGINT)
    assert "What the project still holds:\nNothing." in run.communicate()[0]
    assert run.returncode == 1
    assert project.inventory() == {}
