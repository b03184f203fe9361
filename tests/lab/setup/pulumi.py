"""The Pulumi CLI and its plugins: installed, else downloaded, else built or stood in for."""

import os
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

from ..places import CHECKOUT
from . import golang
from .cache import all_at_once, cached
from .progress import say

CLI_VERSION = "3.277.0"
KUBERNETES_MODULE = "github.com/pulumi/pulumi-kubernetes/provider/v4"
BUILT_KUBERNETES_VERSION = "4.24.1"  # About that: it is the newest commit that the Go module proxy has.


def find_pulumi():
    """The path of each part, by its program's name. None asks for the stand-in."""
    cli = _installed("pulumi") or _download_cli()
    parts = {
        "pulumi": cli,
        "pulumi-resource-kubernetes": _plugin(cli, "kubernetes"),
        "pulumi-language-python": _beside(cli, "pulumi-language-python") or _installed("pulumi-language-python"),
        "pulumi-resource-command": _plugin(cli, "command"),
        "pulumi-resource-hcloud": _plugin(cli, "hcloud"),
    }
    if _stand_ins_wanted():
        parts |= dict.fromkeys(["pulumi-language-python", "pulumi-resource-command", "pulumi-resource-hcloud"])
    builders = {"pulumi": _build_cli, "pulumi-resource-kubernetes": _build_kubernetes}
    if os.environ.get("LAB_YAML"):  # Only the scenarios need it, and it may take minutes to build.
        parts["pulumi-language-yaml"] = _beside(cli, "pulumi-language-yaml")
        builders["pulumi-language-yaml"] = _build_yaml_host
    return parts | all_at_once({name: build for name, build in builders.items() if not parts[name]})


def _stand_ins_wanted():
    return bool(os.environ.get("LAB_STAND_INS"))


def _installed(program):
    found = shutil.which(program) or shutil.which(program, path=Path.home() / ".pulumi/bin")
    return found and Path(found).resolve()


def _beside(program, other):
    return program.with_name(other) if program and program.with_name(other).exists() else None


def _download(name, recipe, command):
    """The folder, which stays empty if the download fails: the lab asks only once."""

    def fetch(folder):
        folder.mkdir()
        say(f"downloading {name}")
        if subprocess.run(
            command(folder), env=os.environ | {"PULUMI_HOME": str(folder)}, capture_output=True
        ).returncode:
            say(f"  it cannot be had from here. To try again later, delete {folder}")

    return cached(f"download-{name}", recipe, fetch)


def _download_cli():
    if _stand_ins_wanted():
        return None
    folder = _download("pulumi", CLI_VERSION, lambda folder: [CHECKOUT / "scripts/install-pulumi", folder])
    return next(folder.glob("pulumi"), None)


def _plugin(cli, name):
    program, wanted = f"pulumi-resource-{name}", version(f"pulumi-{name}")
    in_home = f"plugins/resource-{name}-v{wanted}/{program}"
    found = _installed(program) or next((Path.home() / ".pulumi").glob(in_home), None)
    # Without a downloaded CLI, Pulumi's other downloads are out of reach too.
    if found or _stand_ins_wanted() or not _beside(cli, "pulumi-language-python"):
        return found
    folder = _download(name, wanted, lambda _: [cli, "plugin", "install", "resource", name, wanted])
    return next(folder.glob(in_home), None)


def _build_cli():
    stamp = f"github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v{CLI_VERSION}"
    return golang.build("pulumi", "cli", minutes=6, package="github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", stamp=stamp)


def _build_yaml_host():
    return golang.build("pulumi-language-yaml", "yaml", minutes=3)


def _build_kubernetes():
    def add_schema(binary, go):
        command = [go, "list", "-m", "-f", "{{.Dir}}", KUBERNETES_MODULE]
        module = subprocess.check_output(command, cwd=golang.MODULES / "kubernetes", text=True).strip()
        shutil.copyfile(f"{module}/cmd/pulumi-resource-kubernetes/schema.json", f"{binary}.schema.json")

    stamp = f"{KUBERNETES_MODULE}/pkg/version.Version=v{BUILT_KUBERNETES_VERSION}"
    return golang.build("pulumi-resource-kubernetes", "kubernetes", minutes=6, stamp=stamp, then=add_schema)
