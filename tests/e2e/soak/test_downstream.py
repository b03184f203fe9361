"""Other stacks and tools, on the credentials of one cluster."""

import base64
import json
import os
import shutil
import subprocess

import pytest

from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack

RELEASE = '\nk8s.helm.v3.Release("motto", name="moved", chart="./chart", opts=cluster.resource_options)\n'


@pytest.fixture(scope="module")
def upstream(new_cluster):
    cluster = new_cluster("upstream")
    cluster.up("--skip-preview")
    return cluster


def example(name, **env):
    stack = Stack.of_example(name, **env)
    stack.edit(clusterStack="organization/kube-hetzner/upstream")
    return stack


@pytest.fixture(scope="module")
def accounts(upstream):
    stack = example("service-account")
    stack.up("--skip-preview")
    return stack


@pytest.fixture(scope="module")
def downstream(upstream):
    return example("downstream")


def config_maps(cluster):
    return {each["metadata"]["name"]: each.get("data") for each in cluster.get("configmaps")}


def test_the_command(upstream, tmp_path):
    def run(*command):
        env = os.environ | {"PULUMI_STACK": upstream.name, "TMPDIR": str(tmp_path)}
        return subprocess.run(command, cwd=upstream.folder, env=env, text=True, capture_output=True)

    tour = run(CHECKOUT / "examples/command-line/tour.sh")
    assert tour.returncode == 0, tour.stderr
    assert " Ready " in tour.stdout
    assert tour.stdout.endswith(f"server: {upstream.outputs()['api_endpoint']}\nactive\n")
    assert run("kube-hetzner", "exec", "--", "sh", "-c", "exit 7").returncode == 7
    assert "Use one of: control-plane-0" in run("kube-hetzner", "ssh", "nobody").stderr

    key = "/etc/ssh/ssh_host_ed25519_key"
    upstream.on("control-plane", f"mv {key} {key}.kept; ssh-keygen -qt ed25519 -N '' -f {key}; systemctl restart ssh")
    assert "Host key verification failed" in run("kube-hetzner", "ssh", "control-plane-0", "true").stderr
    upstream.on("control-plane", f"mv {key}.kept {key}; ssh-keygen -yf {key} >{key}.pub; systemctl restart ssh")
    assert not list(tmp_path.glob("kube-hetzner-*"))


def test_a_service_account_is_allowed_and_denied(upstream, accounts):
    def may(account, *action):
        kubeconfig = accounts.outputs()[f"{account}_kubeconfig"]
        return (
            upstream.run("sh", "-c", 'kubectl auth can-i "$@" || true', "-", *action, kubeconfig=kubeconfig) == "yes\n"
        )

    assert may("deployer", "create", "deployments")
    assert not may("deployer", "create", "deployments", "--namespace=default")
    assert not may("deployer", "list", "nodes")
    assert may("operator", "delete", "nodes")
    assert set(accounts.json("stack", "output", "--json").values()) == {"[secret]"}
    assert accounts.outputs()["operator_token"] not in "".join(accounts.log) + json.dumps(
        accounts.json("stack", "export")
    )


def test_any_clusters_credentials(upstream, accounts):
    def encoded(output):
        return base64.b64encode(upstream.outputs()[output].encode()).decode()

    token, stack = accounts.outputs()["operator_token"], Stack.of_example("any-cluster")
    issued = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "kind": "ExecCredential",
        "status": {"token": token},
    }
    stack.edit(
        host=upstream.outputs()["api_endpoint"].removeprefix("https://"),
        ca=encoded("cluster_ca_certificate"),
        certificate=encoded("client_certificate"),
        key=upstream.outputs()["client_key"],
        kubeconfig="\ufeff" + upstream.outputs()["kubeconfig"].replace("\n", "\r\n"),
        token=f"{token}\n",
        exec={"command": "printenv", "args": ["ISSUED"], "env": {"ISSUED": json.dumps(issued)}},
    )
    stack.up("--skip-preview")
    assert {"by-kubeconfig", "by-certificate", "by-token", "by-exec"} <= config_maps(upstream).keys()


def test_helmfile(upstream, tmp_path):
    stack = example("helmfile", TMPDIR=str(tmp_path))
    stack.up("--skip-preview")
    assert config_maps(upstream)["motto"] == {"text": "one up"}
    assert not list(tmp_path.glob("kube-hetzner-*"))

    runner = Stack(shutil.copytree(stack.folder, tmp_path / "elsewhere"), stack.name, HOME=str(tmp_path))
    assert runner.changes() == set()
    helmfile = runner.folder / "helmfile.yaml"
    helmfile.write_text(helmfile.read_text().replace("one up", "two ups"))
    runner.up("--skip-preview")
    assert config_maps(upstream)["motto"] == {"text": "two ups"}

    runner.destroy("--skip-preview")
    assert "motto" not in config_maps(upstream)


def test_new_credentials_replace_nothing_downstream(upstream, downstream):
    shutil.copytree(CHECKOUT / "examples/helmfile/chart", downstream.folder / "chart")
    with (downstream.folder / "__main__.py").open("a") as program:
        program.write(RELEASE)
    downstream.up("--skip-preview")
    assert "client-key-data" not in json.dumps(downstream.json("stack", "export")) + "".join(downstream.log)

    before = upstream.outputs()["client_certificate"]
    upstream.up("--skip-preview", "--replace", "**::upstream-kubeconfig")
    assert upstream.outputs()["client_certificate"] != before
    assert {(op, "-kubernetes-" in name) for op, name in downstream.changes()} == {("update", True)}


def test_a_missing_output_is_an_error_and_a_rebuilt_cluster_is_filled_again(upstream, downstream):
    upstream.destroy("--skip-preview")
    output = downstream.up(fails=True)
    assert "the output kubeconfig of organization/kube-hetzner/upstream: is missing" in output
    assert "Traceback" not in output

    upstream.up("--skip-preview")
    downstream.up()
    assert {"greeting", "motto"} <= config_maps(upstream).keys()
    downstream.destroy("--skip-preview")
    assert not {"greeting", "motto"} & config_maps(upstream).keys()
