"""Makes, lists and revokes logins."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import click

from ...access.cluster_api import ClusterApi
from ...access.kubeconfig import Kubeconfig
from ...settings.values.fields import seconds_in
from ...settings.values.reading import DNS_LABEL, DNS_NAME
from ..messages import CommandError, in_words, say
from ..output import print_json, print_table, table
from ..stack.pulumi_cli import Stack
from . import accounts

SHORTEST, LONGEST = timedelta(minutes=10), timedelta(hours=720)  # Kubernetes grants no token for less.
LONGEST_NAME = 63


def print_login(stack: Stack, *, user: str, role: str, namespace: str | None, duration: str) -> None:
    name, seconds = _name(user), _seconds(duration)
    if namespace is not None and (not re.fullmatch(DNS_LABEL, namespace) or namespace == accounts.NAMESPACE):
        raise click.BadParameter("name a namespace of your own, such as shop.", param_hint="--namespace")
    with _api(stack) as api:
        login, token = accounts.create(api, name, role, namespace, seconds)
    admin = Kubeconfig.read(stack.output("kubeconfig"))
    click.echo(
        dataclasses.replace(admin, name=f"{name}@{admin.name}", user={"token": token}, namespace=namespace), nl=False
    )
    place = f"in {namespace}" if namespace else "in the whole cluster"
    say(
        f"The login {login.id} has the role {role} {place}, until {login.expires:%Y-%m-%d %H:%M} UTC. To end it sooner:"
    )
    say(f"  {stack.our_command('logins', 'revoke', login.id)}")


def list_logins(stack: Stack, *, as_json: bool) -> None:
    with _api(stack) as api:
        logins = accounts.listed(api)
    if as_json:
        return print_json([each._asdict() for each in logins])
    if not logins:
        return say(
            f"There is no login. Make one with `{stack.our_command('kubeconfig', '--user', 'NAME', '--role', 'view')}`."
        )
    rows, now = table("LOGIN", "USER", "ROLE", "NAMESPACE", "EXPIRES"), datetime.now(UTC)
    for each in logins:
        expires = f"in {in_words(each.expires - now)}" if each.expires > now else "has expired"
        rows.add_row(each.id, each.user, each.role, each.namespace or "(all)", expires)
    return print_table(rows)


def revoke_logins(stack: Stack, name: str) -> None:
    with _api(stack) as api:
        logins, wanted = accounts.listed(api), _spelt_for_kubernetes(name)
        if not (found := [each for each in logins if wanted in (each.id, each.user)]):
            raise CommandError(f"there is no such login or user. `{stack.our_command('logins', 'list')}` lists them.")
        for login in found:
            accounts.revoke(api, login)
            click.echo(f"The login {login.id} is revoked.")


@contextlib.contextmanager
def _api(stack: Stack) -> Iterator[ClusterApi]:
    api = ClusterApi(stack.output("kubeconfig"))
    try:
        yield api
    except OSError as error:
        why = f"`{stack.our_command('status')}` tells more"
        raise CommandError(f"a request to the API at {api.endpoint} has failed ({error}). {why}.") from None


def _spelt_for_kubernetes(user: str) -> str:
    return user.strip().lower().replace("@", "-at-")


def _name(user: str) -> str:
    name = _spelt_for_kubernetes(user)
    if len(name) > LONGEST_NAME or not re.fullmatch(DNS_NAME, name):
        message = (
            f"use up to {LONGEST_NAME} letters from a to z, digits, dots and hyphens, or an e-mail address of those."
        )
        raise click.BadParameter(message, param_hint="--user")
    return name


def _seconds(duration: str) -> int:
    try:
        seconds = seconds_in(duration)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--for") from None
    if not SHORTEST.total_seconds() <= seconds <= LONGEST.total_seconds():
        raise click.BadParameter(
            "a login lasts from 10m to 720h. For a program, use a ServiceAccount.", param_hint="--for"
        )
    return seconds
