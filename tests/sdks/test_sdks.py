"""The SDKs that Pulumi writes from the package's schema. These tests download npm packages and Go modules."""

import json
import shutil
import subprocess

import pytest

from kube_hetzner.plugin.provider import ClusterProvider
from tests.lab.places import CHECKOUT
from tests.lab.setup import golang


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def succeeds(*command, cwd):
    result = run(*command, cwd=cwd)
    assert result.returncode == 0, result.stdout


def generate(language, folder):
    folder.mkdir(parents=True)
    (folder / "schema.json").write_text(ClusterProvider().schema)
    succeeds(golang.build("generate-sdk", "cli", minutes=2), language, "schema.json", ".", cwd=folder)


@pytest.fixture(scope="module")
def typescript(tmp_path_factory):
    folder = shutil.copytree(CHECKOUT / "examples/typescript", tmp_path_factory.mktemp("sdk") / "example")
    generate("nodejs", folder / "sdk")
    succeeds("npm", "install", "--ignore-scripts", "--no-audit", cwd=folder)
    config = json.loads((folder / "tsconfig.json").read_text())
    config["compilerOptions"] |= {"noEmit": True, "paths": {"@pulumi/kube-hetzner": ["./sdk"]}}
    (folder / "tsconfig.json").write_text(json.dumps(config))
    return folder


def test_the_typescript_example_type_checks(typescript):
    succeeds("npx", "tsc", cwd=typescript)


def test_a_misspelt_nested_key_does_not(typescript):
    program = typescript / "index.ts"
    program.write_text(program.read_text().replace("count:", "cuont:"))
    assert "'cuont' does not exist in type" in run("npx", "tsc", cwd=typescript).stdout


def test_the_go_sdk_compiles(tmp_path):
    generate("go", tmp_path / "sdk")
    for file in ("go.mod", "go.sum"):  # They pin Pulumi's own SDK.
        shutil.copy(golang.MODULES / "cli" / file, tmp_path / "sdk")
    succeeds("go", "mod", "edit", "-module", "example.com/pulumi-kube-hetzner/sdk/go", cwd=tmp_path / "sdk")
    succeeds("go", "build", "-mod=mod", *golang.COMPILER_FLAGS, "./...", cwd=tmp_path / "sdk")
