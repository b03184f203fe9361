"""The newest releases of k3s, and the version that an upgrade should end at."""

import http.client
import json
import re
import urllib.request
from collections.abc import Mapping
from typing import NamedTuple

import click

from ...hetzner.api.rest import tls_context
from ...lifecycle.table import MINORS
from ...lifecycle.versions import as_k3s_writes, is_exact, minor, order
from ..messages import CommandError, say

SECONDS = 15


class Releases(NamedTuple):
    newest: Mapping[int, str]  # By the minor.
    stable: int | None  # The minor that k3s recommends for production.


def read_releases(url: str) -> Releases:
    """Asks k3s's channel server. Behind a firewall, the patches that this release knows still make a way."""
    known = {number: each.newest_patch for number, each in MINORS.items()}
    try:
        with urllib.request.urlopen(url, timeout=SECONDS, context=tls_context()) as reply:
            # A channel that matches no release has no `latest`.
            latest = {
                each["id"]: each["latest"] for each in json.load(reply)["data"] if is_exact(each.get("latest", ""))
            }
    except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError, AttributeError) as error:
        say(f"The release channels could not be read ({error}), so this goes by the patches that kube-hetzner knows.")
        return Releases(known, None)
    newest = {minor(version): version for name, version in latest.items() if name == f"v1.{minor(version)}"}
    return Releases(known | newest, minor(latest["stable"]) if "stable" in latest else None)


def read_target(text: str) -> str | int:
    """Reads `--to`: an exact version, or the number of a minor."""
    version = as_k3s_writes(text)
    if is_exact(version):
        return version
    if re.fullmatch(r"v1\.\d{1,3}", version, re.ASCII):
        return minor(version)
    raise click.BadParameter("write a minor version, like 1.36, or a release, like v1.36.6+k3s1.", param_hint="--to")


def choose_target(wanted: str | int | None, running: str, releases: Releases) -> str:
    """With nothing `wanted`, it takes the stable minor, as far as this release knows it."""
    if wanted is None:
        wanted = max(minor(running), min(releases.stable or 0, max(MINORS)))
    number = wanted if isinstance(wanted, int) else minor(wanted)
    if number < minor(running) or (isinstance(wanted, str) and order(wanted) < order(running)):
        raise CommandError(f"the cluster runs {running}, and k3s cannot go back. Name a later version with --to.")
    if number > max(minor(running), *MINORS):
        raise CommandError(
            f"this release knows Kubernetes up to 1.{max(MINORS)}. For 1.{number}, update kube-hetzner first."
        )
    if unknown := [
        each for each in range(minor(running), number + isinstance(wanted, int)) if each not in releases.newest
    ]:
        raise CommandError(
            f"no release of 1.{unknown[0]} is known. Set k3s_version to one yourself, and run `pulumi up`."
        )
    return wanted if isinstance(wanted, str) else max(releases.newest[number], running, key=order)
