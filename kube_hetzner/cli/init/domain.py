"""The user's domain, under which each stack gets a sample page on HTTPS."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import click

from ...common.mappings import merged
from ...errors import SettingsError
from ...gate.guards.addresses import CONFLICTING_TYPES
from ...hetzner.api.rest import HetznerApi
from ...hetzner.traffic.dns import read_records
from ...settings.dns import is_in_zone
from ...settings.model import CertManager, Dns
from .account import Account
from .bucket import NONE
from .questions import Flags
from .stacks import NewStack


def with_sample_pages(stacks: Sequence[NewStack], flags: Flags, account: Account) -> Sequence[NewStack]:
    """Gives prod the domain, and each other stack a name under it."""
    question = "Domain for a sample page on HTTPS, like shop.example.com"
    if not (domain := flags.decide("--domain", flags.domain, question, NONE, _read_domain)):
        if flags.email is not None:
            raise click.UsageError("--email goes with --domain.")
        return stacks
    email = flags.decide(
        "--email", flags.email, "E-mail address for Let's Encrypt", f"hostmaster@{domain}", _read_email
    )
    return [
        _with_page(stack, domain if stack.name == "prod" else f"{stack.name}.{domain}", email, account)
        for stack in stacks
    ]


def _with_page(stack: NewStack, host: str, email: str, account: Account) -> NewStack:
    addons = {"cert_manager": {"enabled": True, "acme_email": email}}
    # The settings of --settings and of a converted file win.
    stack = replace(stack, settings=merged({"addons": addons}, stack.settings), sample_host=host)
    if "dns" not in stack.settings and (zone := _zone_with_room_for(host, account)):
        return stack.with_settings({"dns": {"zone": zone, "names": [host]}})
    return stack


def _zone_with_room_for(host: str, account: Account) -> str | None:
    """Returns the host's zone in the Hetzner project, unless it has a record there, which is never overwritten."""
    if not (account.token and account.catalogue):
        return None
    with contextlib.suppress(OSError):  # The first `up` then prints the record to add.
        api = HetznerApi(account.token, None, tries=1)
        zones = [
            each["name"] for each in api.all("zones") if each["mode"] == "primary" and is_in_zone(host, each["name"])
        ]
        if zone := max(zones, key=len, default=None):
            records = read_records(api, zone, host)
            return None if any(each["type"] in CONFLICTING_TYPES for each in records) else str(zone)
    return None


def _read_domain(answer: str) -> str | None:
    """Reads a name as people copy it from a browser too."""
    text = answer.strip().lower().removeprefix("https://").removeprefix("http://").rstrip("/")
    if text in ("", NONE):
        return None
    with contextlib.suppress(SettingsError):
        if not (domain := Dns.parse({"zone": text}).zone).rpartition(".")[2].isdigit():
            return domain
    raise click.BadParameter("This is not a domain. Write it like shop.example.com, or leave the page out with none.")


def _read_email(answer: str) -> str:
    try:
        return str(CertManager.parse({"acme_email": answer}).acme_email or "")
    except SettingsError as error:
        raise click.BadParameter(error.problems[0].message) from None
