"""What an agent knows of the control planes when it starts, by the rule that the stand-in k3s has from the real one."""

import os
import subprocess

import pytest

from tests.archives import SCRIPTS
from tests.lab.k3s import agent

FIRST, SECOND, THIRD, GONE = (f"10.0.0.{number}:6443" for number in (2, 3, 4, 9))
MEMBERS = [FIRST, SECOND, THIRD]


@pytest.fixture
def options(tmp_path, monkeypatch):
    monkeypatch.setattr(agent, "KNOWN_SERVERS", tmp_path / "load-balancer.json")
    return tmp_path / "origin.yaml"


def start(options, answering):
    """Returns the agent's `server`, and the control planes that it remembers. No request leaves the test."""
    curl = options.with_name("curl")
    curl.write_text('#!/bin/bash\nurl=${*: -1}\n[[ " $ANSWERING " == *" ${url:8:-5} "* ]]\n')
    curl.chmod(0o755)
    env = {"PATH": f"{curl.parent}:{os.environ['PATH']}", "ANSWERING": " ".join(answering)}
    subprocess.run(["bash", SCRIPTS / "lib/choose-server.sh", options, agent.KNOWN_SERVERS], env=env, check=True)
    url = options.read_text().removeprefix("server: ").strip()
    return url.removeprefix("https://"), agent.recall_servers(url)


@pytest.mark.parametrize(
    ("started_with", "named", "answering", "chosen"),
    [
        pytest.param(FIRST, FIRST, MEMBERS, FIRST, id="all is well"),
        pytest.param(FIRST, FIRST, [THIRD], THIRD, id="its server is down"),
        pytest.param(GONE, GONE, [SECOND], SECOND, id="its server was replaced"),
        pytest.param(GONE, GONE, [GONE, SECOND], SECOND, id="another k3s has the address of its server"),
        pytest.param(FIRST, FIRST, [], FIRST, id="all are down"),
        pytest.param(GONE, FIRST, [THIRD], THIRD, id="a release changed the option under it"),
        pytest.param(GONE, FIRST, [], FIRST, id="a release changed the option, and all are down"),
    ],
)
def test_an_agent_names_a_living_control_plane_and_keeps_the_others(options, started_with, named, answering, chosen):
    agent.remember_servers(f"https://{started_with}", MEMBERS)
    options.write_text(f"server: https://{named}\n")
    assert start(options, answering) == (chosen, MEMBERS)


def test_an_agent_that_has_learned_nothing_keeps_its_server(options):
    options.write_text(f"server: https://{FIRST}\n")
    assert [start(options, [SECOND]) for _ in ("with no file", "with an empty list")] == [(FIRST, [])] * 2


@pytest.mark.parametrize(("role", "named"), [("agent", GONE), ("server", SECOND)])
def test_only_a_control_plane_has_its_server_changed_while_k3s_runs(options, role, named):
    options.write_text(f"server: https://{GONE}\n")
    options.with_name("private-network").write_text("10.0.0.2\n")
    script = f"""
        role={role} STATE=. ORIGIN={options} && source {SCRIPTS}/lib/origin.sh
        list_api_servers() {{ printf '%s\\n' 10.0.0.2 10.0.0.3; }}
        set_origin() {{ echo "$1" >$ORIGIN; }}
        point_at_a_living_server
    """
    subprocess.run(["bash", "-ec", script], cwd=options.parent, check=True)
    assert options.read_text() == f"server: https://{named}\n"
