"""The commands that lead from a new project to a running cluster, without the steps that this user has done."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ...hetzner.api.token import HOW_TO_MAKE_A_TOKEN
from .telling import Paragraph


def next_steps(folder: Path) -> Iterator[Paragraph]:
    yield Paragraph("Next, install the project's packages:", commands=[*_install_packages(folder)])
    if not shutil.which("pulumi"):
        install = [] if (Path.home() / ".pulumi/bin/pulumi").exists() else ["curl -fsSL https://get.pulumi.com | sh"]
        yield Paragraph("Put Pulumi on your PATH:", commands=[*install, 'export PATH="$PATH:$HOME/.pulumi/bin"'])
    yield from _set_up_the_state(Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi"))
    if not os.environ.get("HCLOUD_TOKEN"):
        text = f"You need an API token. {HOW_TO_MAKE_A_TOKEN} This command waits for you to paste it:"
        yield Paragraph(text, commands=["read -rs HCLOUD_TOKEN && export HCLOUD_TOKEN"])
    command = "kube-hetzner" if shutil.which("kube-hetzner") else ".venv/bin/kube-hetzner"
    yield Paragraph(
        "Build dev. Pulumi shows the cost and asks first, and `pulumi destroy` deletes it all again:",
        commands=["pulumi stack init dev", "pulumi up", f"{command} status"],
    )


def _install_packages(folder: Path) -> Iterator[str]:
    if folder.resolve() != Path.cwd():
        yield f"cd {shlex.quote(f'./{folder}' if str(folder).startswith('-') else str(folder))}"
    # Pulumi would make the environment itself, but with the `python3` on the PATH, which may be too old.
    if not (folder / ".venv/bin/pip").exists():
        python = Path(sys.executable).resolve()
        on_the_path = shutil.which(python.name)
        is_found = on_the_path and Path(on_the_path).resolve() == python
        yield f"{python.name if is_found else shlex.quote(str(python))} -m venv .venv"
    yield ".venv/bin/pip install --quiet -r requirements.txt"


def _set_up_the_state(home: Path) -> Iterator[Paragraph]:
    # A second login would turn the user's other projects away from their state.
    variables = {name for name, value in os.environ.items() if value}
    if not (variables & {"PULUMI_BACKEND_URL", "PULUMI_ACCESS_TOKEN"} or (home / "credentials.json").exists()):
        text = "Have Pulumi keep its state in ~/.pulumi. Back that up, as it holds the only key to the cluster:"
        yield Paragraph(text, commands=['pulumi login "file://$HOME"'])
    if "PULUMI_CONFIG_PASSPHRASE" in os.environ or "PULUMI_CONFIG_PASSPHRASE_FILE" in variables:
        return
    passphrase = home / "kube-hetzner.passphrase"
    # With `set -C`, running the line again cannot replace a passphrase that is in use.
    make = f"(umask 077; set -C; head -c 32 /dev/urandom | base64 > {_in_a_shell(passphrase)})"
    yield Paragraph(
        "Give Pulumi a passphrase for the secrets in its state. Repeat the export in each new shell:",
        commands=[
            *([] if home.exists() else [f"mkdir -p {_in_a_shell(home)}"]),
            *([] if passphrase.exists() else [make]),
            f"export PULUMI_CONFIG_PASSPHRASE_FILE={_in_a_shell(passphrase)}",
        ],
    )


def _in_a_shell(path: Path) -> str:
    if path.is_relative_to(Path.home()):
        return f"~/{shlex.quote(str(path.relative_to(Path.home())))}"
    return shlex.quote(str(path.absolute()))
