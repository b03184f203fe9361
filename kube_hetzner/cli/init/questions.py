"""The few decisions about a new project. Each comes from its flag, else from a question, else from its default."""

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click

from ...engine.environment import read_file
from ...errors import Problem
from ...hetzner.api.catalogue import Catalogue
from ...settings.checks.nodes import host_names
from ...settings.model import Settings
from ...settings.values.fields import NETWORK_ZONES
from ...settings.values.ssh_keys import public_key_or_path
from .bucket import NONE, BucketAddress, read_bucket
from .stacks import Answers, NewStack, new_stacks
from .stock import show_types

T = TypeVar("T")

DEFAULT_WORKERS = 3
CHEAPEST = "cheapest"
# A stack's keys start with the project's name, and Pulumi gives the keys of these names to itself or to a provider.
_TAKEN_NAMES = ("pulumi", "command", "hcloud", "kubernetes")


class Flags(NamedTuple):
    name: str | None
    location: str | None
    server_type: str | None
    workers: int | None
    ssh_keys: Sequence[str]
    yes: bool
    bucket: str | None = None
    domain: str | None = None
    email: str | None = None
    sets_up: bool = True

    @property
    def is_asking(self) -> bool:
        return not self.yes and sys.stdin.isatty() and sys.stdout.isatty()

    def decide(self, flag: str, given: object, question: str, default: object, check: Callable[[str], T]) -> T:
        if given is None and self.is_asking:  # click shows the message of a BadParameter, and asks again.
            answer: T = click.prompt(question, default=str(default), value_proc=check)
            return answer
        try:
            return check(str(default if given is None else given))
        except click.BadParameter as error:
            raise click.ClickException(f"{flag}: {error.message}") from None


def ask(flags: Flags, folder: Path, catalogue: Catalogue | None) -> Answers:
    decide = flags.decide

    def server_type(answer: str) -> str | None:
        if answer.strip().lower() == CHEAPEST:
            return catalogue.cheapest([location], for_nodes=True) if catalogue else None
        wanted = _setting({"control_plane": {"server_type": answer}}).control_plane.server_type or ""
        if catalogue and not catalogue.is_sold(wanted, location):
            raise click.BadParameter(catalogue.not_sold_message(wanted, location))
        return wanted

    def workers(answer: str) -> int:
        count = _setting({"node_pools": {"worker": {"count": answer}}}).node_pools["worker"].count
        stacks = new_stacks(Answers(name, location, kind, count), catalogue)
        _refuse([problem for stack in stacks for problem in stack.problems(None)])
        return count

    folders_name = re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-") or "cluster"
    folders_name += "-cluster" if folders_name in _TAKEN_NAMES else ""
    name = decide("--name", flags.name, "Project name", folders_name, _name)
    question, default = f"Location ({', '.join(NETWORK_ZONES)})", Settings.model_fields["location"].default
    location = decide("--location", flags.location, question, default, lambda it: _setting({"location": it}).location)
    if catalogue and flags.server_type is None:
        show_types(catalogue, location)
    kind = decide("--server-type", flags.server_type, "Server type", server_type(CHEAPEST) or CHEAPEST, server_type)
    count = decide("--workers", flags.workers, "Workers in prod, beside 3 control planes", DEFAULT_WORKERS, workers)
    return Answers(name, location, kind, count)


def ask_for_a_bucket(flags: Flags) -> BucketAddress | None:
    question = "S3 bucket for the backups of prod, like fsn1.your-objectstorage.com/my-backups"
    bucket = flags.decide("--bucket", flags.bucket, question, NONE, read_bucket)
    if flags.is_asking:
        click.echo()
    return bucket


def ask_for_a_secret(what: str) -> str:
    return str(click.prompt(f"{what} (leave it empty for now)", "", hide_input=True, show_default=False)).strip()


def ask_for_the_buckets_keys() -> dict[str, str]:
    """Returns the keys by their paths in the stack's configuration, or none if the user has them not at hand."""
    keys = {}
    for key, words in {"accessKey": "access key", "secretKey": "secret key"}.items():
        if not (answer := ask_for_a_secret(f"The bucket's {words}")):
            return {}
        keys[f"backups.s3.{key}"] = answer
    return keys


def project_name(flags: Flags, cluster_name: str) -> str:
    """Returns the name of a project that is made from the configuration of another tool."""
    try:
        return _name(cluster_name if flags.name is None else flags.name)
    except click.BadParameter as error:
        message = "cluster_name: {} You can give another with --name." if flags.name is None else "--name: {}"
        raise click.ClickException(message.format(error.message)) from None


def read_ssh_keys(given: Sequence[str]) -> list[str]:
    """Reads the keys themselves for the stack files, as a path would not hold on a colleague's machine or in CI."""
    try:
        return list(dict.fromkeys(public_key_or_path(key, read_file) for key in given))
    except ValueError as error:
        raise click.ClickException(f"--ssh-key: {error}") from None


def _name(answer: str) -> str:
    name = answer.strip()
    if name in _TAKEN_NAMES:
        raise click.BadParameter(
            f"Pulumi has settings of its own under the name {name}. Use another, such as {name}-cluster."
        )
    _refuse([*host_names(name, Settings(), []), *NewStack(name, "prod", "", {}).problems(None)])
    return name


def _setting(settings: dict[str, Any]) -> Settings:
    reading = Settings.read(settings)
    _refuse(reading.problems)
    return reading.settings


def _refuse(problems: Sequence[Problem]) -> None:
    if problems:
        raise click.BadParameter(problems[0].message)
