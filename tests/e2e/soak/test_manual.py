"""The code blocks of the README, and the manual's commands for backups, run as they stand."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.lab import client, s3
from tests.lab.places import CHECKOUT
from tests.lab.stack import mirror_settings


def blocks(page, language=r"\w*"):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (CHECKOUT / page).read_text())


def shell(script, folder, env, typed=None):
    options = {"cwd": folder, "env": os.environ | env, "input": typed or "", "text": True, "capture_output": True}
    result = subprocess.run(["sh", "-ec", script], **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr
    return result.stdout


def test_the_readme_has_four_blocks_and_ci_runs_the_one_that_needs_no_account():
    """That one starts a lab of its own, and `test_init` follows the first."""
    assert len(blocks("README.md")) == 4
    commands = {line.partition("#")[0].strip() for line in blocks("README.md", "sh")[0].splitlines()}
    assert commands <= set((CHECKOUT / ".ci/run").read_text().splitlines())


def test_the_readmes_commands_for_a_real_cluster(tmp_path):
    checkout = shutil.copytree(CHECKOUT, tmp_path / "checkout", ignore=shutil.ignore_patterns(".*"))
    (checkout / ".venv").symlink_to(CHECKOUT / ".venv")
    file = checkout / "stacks/Pulumi.dev.yaml"
    file.write_text(yaml.safe_dump({"config": yaml.safe_load(file.read_text())["config"] | mirror_settings()}))
    project = client.Project(client.new_project())
    env = {"HCLOUD_TOKEN": project.token, "PULUMI_BACKEND_URL": tmp_path.as_uri(), "PULUMI_SKIP_CONFIRMATIONS": "true"}
    assert re.search(r"dev-control-plane-0-\w+ +Ready", shell(blocks("README.md", "sh")[1], checkout, env))
    assert project.inventory() == {}


@pytest.fixture(scope="module")
def cluster(new_cluster, tmp_path_factory):
    program = tmp_path_factory.mktemp("readme") / "program.py"
    [text] = blocks("README.md", "python")
    program.write_text(text)
    return new_cluster("readme", program=program, project="shop")


def test_the_readmes_program_takes_the_manuals_commands_for_backups(cluster):
    bucket = s3.new_bucket("my-backups")
    commands = next(block for block in blocks("docs/operations.md", "sh") if "backups.s3" in block).splitlines()
    for command, typed in zip(commands, [None, None, bucket["accessKey"], bucket["secretKey"]], strict=True):
        shell(command, cluster.folder, {"PULUMI_STACK": cluster.name}, typed)
    # With so few threads in the program, a hook that needed one of them would wait for ever.
    cluster.change("--parallel=1", backups={"s3": {"endpoint": bucket["endpoint"]}}, ingress={"loadBalancer": True})
    assert len(s3.objects("my-backups", "new-bucket")) == 1
    assert set(cluster.nodes()) == {"control-plane-0", "web-0", "web-1"}
    assert cluster.get("namespace", "app")


def test_a_program_that_would_ignore_them_is_refused(cluster):
    program = cluster.folder / "__main__.py"
    program.write_text(program.read_text().replace(".from_config(", "("))
    output = cluster.preview(fails=True, **{"kube-hetzner:location": None, "kube-hetzner:controlPlane": None})
    assert "shop:backups: is in the stack's configuration, and no cluster gets it" in output
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
