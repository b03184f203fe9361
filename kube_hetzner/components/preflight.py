"""The checks that run before any resource is registered. They report all their problems together."""

import contextlib
from collections.abc import Mapping
from typing import Any

import pulumi
from pulumi import Output

from ..engine.environment import check_autonaming, check_pulumi, check_ssh_agent, has_ssh_agent, read_file
from ..engine.project_files import read_project_file
from ..engine.sdk import has_engine
from ..errors import SettingsError
from ..hetzner.api.rest import HetznerApi
from ..hetzner.api.token import configured_token, find_token
from ..hetzner.planning.availability import check_without_state
from ..settings.checks import check_cluster
from ..settings.checks.hosts import check_logins
from ..settings.model import Settings
from ..settings.pools import Pool, plan_pools


def preflight(
    name: str, args: Mapping[str, Any], provider: pulumi.ProviderResource | None
) -> tuple[Settings, list[Pool], Output[str]]:
    """Returns the settings, their pools and the Hetzner token."""
    reading = Settings.read(args, read_file, project=read_project_file)
    settings, pools = reading.settings, plan_pools(reading.settings)
    problems = [*check_cluster(name, reading, pools), *check_ssh_agent(), *check_autonaming()]
    logins = {f"{pool.path}.hosts.{name}": host for pool in pools for name, host in pool.hosts.items()}
    problems += check_logins(logins, has_ssh_agent=has_ssh_agent() or "private_key" in reading.dropped)
    try:
        token = find_token(settings.hcloud_token, provider)
    except SettingsError as error:
        raise SettingsError(problems + (error.problems if "hcloud_token" not in reading.dropped else [])) from None
    if not problems:
        check_pulumi()
        return settings, pools, token

    # No provider will be created, so check the server types now, and report all errors together.
    plain_token = settings.hcloud_token or (None if provider else configured_token())
    if isinstance(plain_token, str) and has_engine():
        locations_are_valid = reading.dropped.isdisjoint(["location", "locations"])
        with contextlib.suppress(OSError):
            problems += check_without_state(
                HetznerApi(plain_token, None, tries=1), name, pools, locations_are_valid=locations_are_valid
            )
    raise SettingsError(problems)
