"""What `init` does, from top to bottom. Nothing is written until every check has passed."""

from collections.abc import Sequence
from pathlib import Path

import click

from . import project_files
from .further_settings import read_further_settings
from .next_steps import next_steps
from .other_tools import read_old_config
from .questions import Flags, ask, ask_for_a_bucket, project_name, read_ssh_keys
from .requirement import requirement_of
from .stacks import new_stacks, refuse_bad_stacks
from .stock import cost_of, fetch_catalogue, sold_out
from .telling import tell


def create_project(
    folder: Path,
    flags: Flags,
    *,
    old_config: Path | None,
    var_files: Sequence[Path],
    settings_file: Path | None,
    source: str | None,
) -> None:
    # Nobody should answer the questions only to be told of such a problem.
    project_files.refuse_files_in_the_way(folder)
    requirement = requirement_of(source)
    further = read_further_settings(settings_file) if settings_file else {}
    ssh_keys = read_ssh_keys(flags.ssh_keys)
    old = read_old_config(old_config, var_files) if old_config else None

    catalogue = fetch_catalogue()
    if old:
        name = project_name(flags, old.config.cluster_name)
        stacks = old.convert(old.config, name, catalogue)
    else:
        answers = ask(flags, folder, catalogue)
        name, stacks = answers.name, new_stacks(answers, catalogue)
    if bucket := ask_for_a_bucket(flags):
        stacks = [stack.with_bucket(bucket) if stack.name == "prod" else stack for stack in stacks]
    stacks = [stack.with_settings(further).with_ssh_keys(ssh_keys) for stack in stacks]
    refuse_bad_stacks(stacks, catalogue)

    project_files.write(folder, project_files.render(name, stacks, requirement.line))

    tell(f"Wrote the project {name} to {folder.resolve()}.")
    for stack in stacks:
        tell(f"{stack.name}: {cost_of(stack.parsed(), catalogue)}", bullet=True)
        for warning in sold_out(stack.parsed(), catalogue):
            tell(f"{stack.name}: {warning}", bullet=True)
    for stack in stacks:
        for section in stack.notes:
            click.echo("\n" + "\n".join(section.lines()))
    if requirement.warning:
        click.echo()
        tell(requirement.warning)
    for step in next_steps(folder):
        click.echo("\n" + "\n".join(step.lines()))
