"""The library in somebody else's project: installed into an empty environment, with default providers off.

It comes from a git URL, so this tests the last commit. `test_init` installs a wheel of the files as they are.
"""

import os
import subprocess
import sys

import pytest
import yaml

from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack, mirror_settings


def pip(python, *arguments):
    offline = ["--quiet", "--no-index", "--find-links", os.environ["KUBE_HETZNER_WHEELS"]]
    subprocess.run([python, "-I", "-m", "pip", *arguments, *offline], check=True)


def project_with(requirement, name):
    blue, green = client.Project(client.new_project()), client.Project(client.new_project())
    stack = Stack.of_example("two-clusters", name, HCLOUD_TOKEN="", PYTHONPATH="")
    subprocess.run([sys.executable, "-m", "venv", stack.folder / "venv"], check=True)
    pip(stack.folder / "venv/bin/python", "install", "--no-compile", requirement)
    project = yaml.safe_load((stack.folder / "Pulumi.yaml").read_text())
    project["runtime"] = {"name": "python", "options": {"virtualenv": "venv"}}
    (stack.folder / "Pulumi.yaml").write_text(yaml.safe_dump(project))
    stack.edit(settings=mirror_settings(), blueToken=blue.token, greenToken=green.token)
    stack.edit(**{"pulumi:disable-default-providers": ["*"]})
    [package] = stack.folder.glob("venv/lib/*/site-packages/kube_hetzner")
    assert (package / "py.typed").exists()
    return stack, {"blue": blue, "green": green}


@pytest.mark.usefixtures("new_cluster")
def test_from_a_git_url_two_clusters_in_two_projects():
    stack, projects = project_with(f"git+{CHECKOUT.as_uri()}", "git")
    stack.up("--skip-preview")
    for name, project in projects.items():
        command = [stack.folder / "venv/bin/kube-hetzner", "-C", stack.folder, "-s", stack.name, "--prefix", f"{name}_"]
        seen = subprocess.check_output(
            [*command, "exec", "--", "kubectl", "get", "nodes,namespaces", "-oname"], text=True
        )
        assert {"blue", "green"} & {line.removeprefix("namespace/") for line in seen.split()} == {name}
        assert f"node/{project.server(name)['name']}" in seen
        assert [server["labels"].get("team") for server in project.all("servers")] == [{"green": "green"}.get(name)]
    assert stack.changes() == set()
    stack.edit(settings={"controlPlane": {"labels": {"new": "1"}}})
    assert {("update", "blue-membership"), ("update", "green-membership")} <= stack.changes()
    stack.destroy("--skip-preview")
    assert [project.inventory() for project in projects.values()] == [{}, {}]
