"""The manual's `pulumi config` commands, run as typed in a project from `init`.

Pulumi's own CLI edits the stack file. The program then reads it on the mocks, so no cluster is needed.
"""

import json
import os
import re
import shlex
import subprocess
from unittest.mock import patch

import pulumi
import pytest
import yaml

from kube_hetzner import SettingsError
from kube_hetzner.common.names import normalized
from kube_hetzner.components.from_config import settings_from_config
from kube_hetzner.engine.stack_config import read_stack_settings
from kube_hetzner.settings.model import Settings
from tests import manual
from tests.unit.cli.init.test_init import run_init
from tests.unit.graph import run

# The stack starts with other values for what the manual changes.
EARLIER = {
    "nodePools": {"web": {"count": 7, "serverType": "cx43", "labels": {"tier": "back"}}},
    "k3sVersion": "v1.35.0+k3s1",
    "api": {"credentialsGeneration": 0},
    "firewall": {"sshSources": ["198.51.100.1"]},
    "generation": 0,
}
TYPED = "a" * 64  # It passes for every secret that Pulumi asks for.
TYPED_FOR = {"backups.volumes.restoreFrom.folder": "volumes/prod-1a2b3c4d"}
TYPED_FOR |= dict.fromkeys(["alerts.webhook", "alerts.heartbeat"], "https://example.com/secret")
FILE = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"


class Project:
    def __init__(self, folder):
        (folder / "earlier.json").write_text(json.dumps(EARLIER))
        (folder / "state").mkdir()
        self.folder, self.file = folder / "shop", folder / "shop/Pulumi.test.yaml"
        self._env = os.environ | {"PULUMI_BACKEND_URL": (folder / "state").as_uri(), "PULUMI_CONFIG_PASSPHRASE": "a"}
        run_init(self.folder, "--settings", folder / "earlier.json")
        (self.folder / "Pulumi.prod.yaml").rename(self.file)  # The mocks' stack has this name.
        self.shell("pulumi stack init test")

    def shell(self, line, typed=TYPED):
        options = {"cwd": self.folder, "env": self._env, "input": typed, "text": True, "capture_output": True}
        result = subprocess.run(["bash", "-ec", line], **options)
        assert result.returncode == 0, f"{line}\n{result.stderr}"
        return result.stdout

    def read(self, program):
        """Runs the program with the configuration that Pulumi would hand over."""
        entries = json.loads(self.shell("pulumi config --json --show-secrets"))
        config, secrets = {k: v["value"] for k, v in entries.items()}, [k for k, v in entries.items() if v["secret"]]
        with patch.object(pulumi, "get_root_directory", lambda: self.folder):
            return run(program, config=config, secret_keys=secrets, project="shop").result


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def settings_and_reading():
    _, settings, _ = settings_from_config(None, {}, ())
    return settings, Settings.read(settings, lambda _: FILE)


def value_at(settings, path):
    for quoted, index, name in re.findall(r'\["(.*?)"\]|\[(\d+)\]|([^.\[]+)', path.removeprefix("kube-hetzner:")):
        settings = settings[int(index) if index else quoted or name]
    return settings


def test_every_command_of_the_manual_sets_its_setting(project):
    names, expected = set(map(normalized, Settings.model_fields)), {}
    for line in manual.commands(r"pulumi config set ", with_refused=False):
        words = [word for word in shlex.split(line, comments=True)[3:] if not word.startswith("--")]
        if not words:  # A sentence names only the command and its flags.
            continue
        typed = TYPED_FOR.get(words[0], TYPED)
        line, path, value = line.replace(".NAME", ".a"), words[0].replace(".NAME", ".a"), [*words, typed][1]
        if value.startswith("<"):
            (project.folder / value[1:]).write_text(FILE)
            value = FILE
        project.shell(line, typed)
        if normalized(re.split(r"[.\[]", path.removeprefix("kube-hetzner:"))[0]) in names:
            expected[path] = value
    assert {"nodePools.web.count", "k3sVersion", "firewall.sshSources[0]", "backups.s3.secretKey"} <= expected.keys()

    settings, reading = project.read(settings_and_reading)
    assert {path: str(value_at(settings, path)).lower() for path in expected} == {
        path: value.lower() for path, value in expected.items()
    }
    # A command may add to a setting whose other parts the manual shows in a stack file.
    assert {problem.message for problem in reading.problems} <= {"is required."}
    assert "  # The workers, in pools that you name." in project.file.read_text()
    assert yaml.safe_load(project.file.read_text())["config"]["shop:nodePools"]["worker"]["count"] == 3


def test_a_project_with_our_prefix_gets_the_command_that_works(project):
    project.file.write_text(project.file.read_text().replace("  shop:", "  kube-hetzner:"))
    project.shell("pulumi config set --path nodePools.web.count 2 && pulumi config set k3sVersion v1.36.2+k3s1")
    with pytest.raises(SettingsError) as refusal:
        project.read(read_stack_settings)
    for problem in refusal.value.problems:
        project.shell(problem.message.partition("run: ")[2])
    settings = project.read(settings_and_reading)[1].settings
    web = settings.node_pools["web"]
    assert (web.count, web.server_type, settings.k3s_version) == (2, "cx43", "v1.36.2+k3s1")
