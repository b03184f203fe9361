"""What `init` does, from top to bottom. Nothing is written until every check has passed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from ...hetzner.api.catalogue import Catalogue
from . import project_files
from .account import open_account
from .domain import with_sample_pages
from .further_settings import read_further_settings
from .other_tools import read_old_config
from .questions import Flags, ask, ask_for_a_bucket, ask_for_the_buckets_keys, project_name, read_ssh_keys
from .requirement import requirement_of
from .setup.backend import StateBackend, require_pulumi
from .setup.by_hand import steps_after_the_set_up, steps_by_hand
from .setup.steps import set_up
from .stacks import NewStack, new_stacks, refuse_bad_stacks
from .stock import cost_of, sold_out
from .telling import Paragraph, tell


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
    if flags.sets_up:
        require_pulumi()
    requirement = requirement_of(source)
    further = read_further_settings(settings_file) if settings_file else {}
    ssh_keys = read_ssh_keys(flags.ssh_keys)
    old = read_old_config(old_config, var_files) if old_config else None

    asks_for_secrets, bucket_keys = flags.sets_up and flags.is_asking, {}
    account = open_account(may_ask=asks_for_secrets)
    catalogue = account.catalogue
    stacks: Sequence[NewStack]
    if old:
        name = project_name(flags, old.config.cluster_name)
        stacks = old.convert(old.config, name, catalogue)
    else:
        answers = ask(flags, folder, catalogue)
        name, stacks = answers.name, new_stacks(answers, catalogue)
    if bucket := ask_for_a_bucket(flags):
        bucket_keys = ask_for_the_buckets_keys() if asks_for_secrets else {}
        stacks = [
            each.with_bucket(bucket, knows_its_keys=bool(bucket_keys)) if each.name == "prod" else each
            for each in stacks
        ]
    stacks = [stack.with_settings(further).with_ssh_keys(ssh_keys) for stack in stacks]
    stacks = with_sample_pages(stacks, flags, account)
    refuse_bad_stacks(stacks, catalogue)
    backend = StateBackend.choose(name, flags) if flags.sets_up else None

    project_files.write(folder, project_files.render(name, stacks, requirement.line))
    tell(f"Wrote the project {name} to {folder.resolve()}.")
    _describe(stacks, catalogue)
    _print([Paragraph(requirement.warning)] if requirement.warning else [])
    if not backend:
        _print(steps_by_hand(folder))
        return

    token = {"hcloud:token": account.token} if account.token else {}
    click.echo()
    try:
        set_up(folder, backend, {stack.name: token | (bucket_keys if stack.name == "prod" else {}) for stack in stacks})
    except (click.ClickException, OSError, KeyboardInterrupt):
        _print(
            [Paragraph("The set-up has stopped. The files stay, and these steps finish it."), *steps_by_hand(folder)]
        )
        raise
    _print(steps_after_the_set_up(folder, backend, has_token=bool(token)))


def _describe(stacks: Sequence[NewStack], catalogue: Catalogue | None) -> None:
    for stack in stacks:
        tell(f"{stack.name}: {cost_of(stack.parsed(), catalogue)}", bullet=True)
        for warning in sold_out(stack.parsed(), catalogue):
            tell(f"{stack.name}: {warning}", bullet=True)
    _print(note for stack in stacks for note in stack.notes)


def _print(paragraphs: Iterable[Paragraph]) -> None:
    for paragraph in paragraphs:
        click.echo("\n" + "\n".join(paragraph.lines()))
