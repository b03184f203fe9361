"""The user's Hetzner project, as far as `init` can ask it. It also works without."""

import os
from typing import NamedTuple

import click
from rich.console import Console

from ...hetzner.api.catalogue import Catalogue
from ...hetzner.api.rest import ApiError, HetznerApi
from ...hetzner.api.token import HOW_TO_MAKE_A_TOKEN
from ...settings.values import fields
from .questions import ask_for_a_secret
from .telling import tell


class Account(NamedTuple):
    token: str | None = None  # None if there is no token, or only one that cannot be right.
    catalogue: Catalogue | None = None  # None if Hetzner could not be asked.
    failure: str = ""


def open_account(*, may_ask: bool) -> Account:
    account = Account(failure="HCLOUD_TOKEN is not set.")
    if given := os.environ.get("HCLOUD_TOKEN", "").strip():
        account = _try(given, "HCLOUD_TOKEN")
    if may_ask and not account.token:
        tell(f"{account.failure} {HOW_TO_MAKE_A_TOKEN} It is stored encrypted, in the stack files.")
    while may_ask and not account.token:
        if not (given := ask_for_a_secret("Hetzner API token")):
            break
        if not (account := _try(given, "This")).token:
            tell(account.failure)
    if not account.catalogue:
        tell(f"Stock and prices are not shown, and server types are not checked until `pulumi up`. {account.failure}")
        click.echo()
    return account


def _try(given: str, source: str) -> Account:
    try:
        token = fields.token(given)
    except ValueError as error:
        return Account(failure=f"{source} {error}")
    try:
        api = HetznerApi(token, None, tries=1)
        with Console(stderr=True).status("Asking Hetzner for its stock and prices"):
            return Account(token, Catalogue.from_api(api.all("server_types"), api.call("GET", "pricing")["pricing"]))
    except OSError as error:
        is_wrong = isinstance(error, ApiError) and error.code == "unauthorized"
        return Account(None if is_wrong else token, failure=f"{str(error).rstrip('.')}.")
