"""Runs a tool that wants a kubeconfig file, as a step of `pulumi up`."""

import hashlib
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pulumi
from pulumi import Input, Output, ResourceOptions
from pulumi_command import local

from ..engine.scope import Scope
from ..engine.stashes import remember
from ..errors import Problem, refuse
from .base import Access
from .kubeconfig import Kubeconfig

CommandLine = Input[str] | Sequence[Input[str]]
PathName = str | os.PathLike[str]


class ToolRun(pulumi.ComponentResource):
    """Runs a command with `KUBECONFIG` set, and again when it, `env`, the `files` or the cluster are new.

    :param command: A list of arguments, or one text for `sh`.
    :param files: Files and folders whose content matters, from `dir`.
    :param destroy: A command for when this is destroyed or taken out of the program.
    :param dir: Where the commands run, from the program's folder.
    """

    stdout: Output[str]
    """Secret, since the tool may print any."""

    def __init__(
        self,
        name: str,
        cluster: Access,
        *,
        command: CommandLine,
        files: Sequence[PathName] | PathName = (),
        destroy: CommandLine | None = None,
        env: Mapping[str, Input[str]] | None = None,
        dir: PathName = ".",
        opts: ResourceOptions | None = None,
    ) -> None:
        contents = _digests(Path(dir), [files] if isinstance(files, str | os.PathLike) else files)
        super().__init__("kube-hetzner:index:ToolRun", name, None, opts)
        scope = Scope(name, self).with_commands()
        shared: dict[str, Any] = {
            "interpreter": ["python3", "-I", "-c", Path(__file__).with_name("run_with.py").read_text("utf-8")],
            # An absolute path would differ on a colleague's machine, and run the tool again.
            "dir": os.path.relpath(dir),
            "add_previous_output_in_env": False,
        }

        def job(line: CommandLine | None, **more: Any) -> Output[str]:
            arguments = Output.all(line).apply(
                lambda known: ["sh", "-c", *known] if isinstance(known[0], str) else known[0]
            )
            parts = {"command": arguments, "env": env or {}, "kubeconfig": cluster.kubeconfig, **more}
            return Output.secret(Output.json_dumps(parts))

        # A cluster of this stack that is dead must not block its own destroy.
        server = cluster.kubeconfig.apply(lambda text: Kubeconfig.read(text).cluster["server"])
        mortal = cluster.resource_options.deleted_with is not None
        # The undoing is apart, as replacing a step with both commands would run `destroy` after the new `command`.
        undo = local.Command(
            scope.name("destroy"),
            delete=None if destroy is None else f"destroy {name}",
            stdin=job(destroy, skip_unless_answers=server if mortal else None),
            **shared,
            opts=scope.options(depends_on=[cluster.provider]),
        )
        salt = remember(scope, "salt", secrets.token_hex(16), secret=True)
        step = local.Command(
            scope.name("run"),
            create=f"run {name}",
            stdin=job(command),
            **shared,
            opts=scope.options(
                ignore_changes=["*"],
                replacement_trigger=Output.all(command, env, shared["dir"], contents, cluster.cluster_id, salt),
                additional_secret_outputs=["stdout", "stderr"],
                depends_on=[undo],
            ),
        )
        self.stdout = step.stdout
        self.register_outputs({})


def _digests(folder: Path, names: Sequence[PathName]) -> dict[str, str]:
    paths = [folder / name for name in names]
    refuse(
        Problem("files" if path in paths else "dir", f"there is no {path}. Give a path from the program's folder.")
        for path in (folder, *paths)
        if not path.exists()
    )
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return {os.path.relpath(file, folder): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
