"""The commands that lead from a new project to a running cluster, without the steps that have been done."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ....hetzner.api.token import HOW_TO_MAKE_A_TOKEN
from ...stack.pulumi_cli import is_passphrase_given, passphrase_file, pulumi_home
from ..telling import Paragraph
from .backend import StateBackend, how_to_get_pulumi, is_logged_in

_BUILD = "Build dev. Pulumi shows the cost and asks first, and `pulumi destroy` deletes it all again:"


def steps_after_the_set_up(folder: Path, backend: StateBackend, *, has_token: bool) -> Iterator[Paragraph]:
    if backend.needs_login:
        yield Paragraph("Pulumi keeps its state in ~/.pulumi. Back that up, as it holds the only key to the cluster.")
    first = [*_enter(folder)]
    if backend.uses_our_passphrase_file and not backend.chosen_passphrase:
        yield Paragraph(
            f"The passphrase for the secrets in the state is in {_in_a_shell(passphrase_file())}. Pulumi asks for "
            "it in any shell that has not had the export below."
        )
        first.append(_export_passphrase())
    if not has_token:
        yield Paragraph(f"You need an API token. {HOW_TO_MAKE_A_TOKEN} Each `set` below waits for you to paste it.")
        first += [f"pulumi config set --stack {stack} --secret hcloud:token" for stack in ("dev", "prod")]
    yield Paragraph(_BUILD, commands=[*first, "pulumi up"])


def steps_by_hand(folder: Path) -> Iterator[Paragraph]:
    """Yields the whole set-up, for --no-setup and for a set-up that has failed."""
    yield Paragraph("Next, install the project's packages:", commands=[*_enter(folder), *_install_packages(folder)])
    if commands := how_to_get_pulumi():
        yield Paragraph("Put Pulumi on your PATH:", commands=commands)
    yield from _set_up_the_state()
    if not os.environ.get("HCLOUD_TOKEN"):
        text = f"You need an API token. {HOW_TO_MAKE_A_TOKEN} This command waits for you to paste it:"
        yield Paragraph(text, commands=["read -rs HCLOUD_TOKEN && export HCLOUD_TOKEN"])
    yield Paragraph(_BUILD, commands=["pulumi stack select --create dev", "pulumi up"])


def _enter(folder: Path) -> Iterator[str]:
    if folder.resolve() != Path.cwd():
        yield f"cd {shlex.quote(f'./{folder}' if str(folder).startswith('-') else str(folder))}"


def _install_packages(folder: Path) -> Iterator[str]:
    if not (folder / ".venv/bin/pip").exists():
        python = Path(sys.executable).resolve()
        on_the_path = shutil.which(python.name)
        is_found = on_the_path and Path(on_the_path).resolve() == python
        yield f"{python.name if is_found else shlex.quote(str(python))} -m venv .venv"
    yield ".venv/bin/pip install --quiet -r requirements.txt"


def _set_up_the_state() -> Iterator[Paragraph]:
    if not is_logged_in():
        text = "Have Pulumi keep its state in ~/.pulumi. Back that up, as it holds the only key to the cluster:"
        yield Paragraph(text, commands=['pulumi login "file://$HOME"'])
    if is_passphrase_given():
        return
    # With `set -C`, running the line again cannot replace a passphrase that is in use.
    make = f"(umask 077; set -C; head -c 32 /dev/urandom | base64 > {_in_a_shell(passphrase_file())})"
    yield Paragraph(
        "Give Pulumi a passphrase for the secrets in its state. Repeat the export in each new shell:",
        commands=[
            *([] if pulumi_home().exists() else [f"mkdir -p {_in_a_shell(pulumi_home())}"]),
            *([] if passphrase_file().exists() else [make]),
            _export_passphrase(),
        ],
    )


def _export_passphrase() -> str:
    return f"export PULUMI_CONFIG_PASSPHRASE_FILE={_in_a_shell(passphrase_file())}"


def _in_a_shell(path: Path) -> str:
    if path.is_relative_to(Path.home()):
        return f"~/{shlex.quote(str(path.relative_to(Path.home())))}"
    return shlex.quote(str(path.absolute()))
