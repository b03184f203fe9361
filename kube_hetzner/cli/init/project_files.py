"""The files of a new project. Either all of them are written or none, and no file that exists is touched."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path

import click

from ...common.yaml_text import to_yaml
from .stack_text import SCHEMA_FILE, schema_for, stack_text
from .stacks import NewStack

_COPIED = {
    "__main__.py": "main.py.txt",
    ".gitignore": "gitignore.txt",
    ".github/workflows/cluster.yml": "workflow.yml",
}
_RENDERED = ("Pulumi.yaml", "Pulumi.dev.yaml", "Pulumi.prod.yaml", "requirements.txt", SCHEMA_FILE)
SAMPLE_PAGE = "sample_page.py"
_HIDDEN_BY_OURS = ("Pulumi.yml", "Pulumi.json")  # Pulumi takes these for a project too.


def refuse_files_in_the_way(folder: Path) -> None:
    paths = [folder / name for name in (*_RENDERED, *_COPIED, SAMPLE_PAGE, *_HIDDEN_BY_OURS)]
    parents = dict.fromkeys(parent for path in paths for parent in path.parents)
    in_the_way = [path for path in (*paths, *parents) if os.path.lexists(path) and (path in paths or not path.is_dir())]
    if in_the_way:
        listed = "".join(f"\n  {path}" for path in in_the_way)
        raise click.ClickException(f"init overwrites nothing. Name another folder, or move these away:{listed}")


def render(name: str, stacks: Sequence[NewStack], requirement: str) -> dict[str, str]:
    files = {path: _template(template) for path, template in _COPIED.items()}
    if any(stack.sample_host for stack in stacks):
        files[SAMPLE_PAGE] = _template("sample_page.py.txt")
        files["__main__.py"] = (
            files["__main__.py"]
            .replace("from kube_hetzner", "import sample_page\nfrom kube_hetzner")
            .replace("cluster.export()\n", "cluster.export()\n\nsample_page.deploy(cluster)\n")
        )
    files[SCHEMA_FILE] = schema_for(name, _template("schema.json"))
    files["Pulumi.yaml"] = to_yaml({"name": name}) + _template("Pulumi.yaml.txt")
    files["requirements.txt"] = f"{_template('requirements.txt')}{requirement}\n"
    return files | {f"Pulumi.{stack.name}.yaml": stack_text(stack, files[SCHEMA_FILE]) for stack in stacks}


def write(folder: Path, files: Mapping[str, str]) -> None:
    with contextlib.ExitStack() as undo:
        try:
            for name, content in files.items():
                path = folder / name
                for parent in reversed(path.parents):
                    if not parent.exists():
                        parent.mkdir()
                        undo.callback(parent.rmdir)
                # A file may have appeared while the questions were asked.
                with path.open("x", encoding="utf-8") as file:
                    undo.callback(path.unlink)
                    file.write(content)
        except OSError as error:
            raise click.ClickException(f"Could not write {path}: {error.strerror}. No file was left.") from None
        undo.pop_all()


def _template(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text("utf-8")
