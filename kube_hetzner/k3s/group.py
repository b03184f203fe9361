"""The configuration that a group of hosts shares, kept in the state until the user changes it."""

import secrets
from collections.abc import Mapping
from typing import Any

import yaml
from pulumi import Input, Output

from ..scope import Scope
from . import steps
from .backups import backup_options
from .blueprint import Blueprint, HostGroup
from .config import agent_config, server_config


class GroupConfig:
    """A newer release may render other files and scripts. They reach the nodes only with a change of the user's."""

    def __init__(
        self,
        scope: Scope,
        blueprint: Blueprint,
        group: HostGroup,
        version: Input[str],
        peer_key: Output[str],
        salt: Output[str],
    ) -> None:
        settings = blueprint.settings
        self.name, self.max_unavailable = group.name, group.max_unavailable
        self.is_server = group is blueprint.control_plane
        self.release: steps.Data = {"version": version, "download-url": settings.k3s_download_url}
        backups = backup_options(settings.backups) if self.is_server else {}
        choices = Output.all(
            version=version,
            options=[*filter(None, [backups]), settings.k3s_config, group.k3s_config],
            api_names=blueprint.api_names if self.is_server else [],
            authorized_keys=sorted_keys([*settings.ssh.authorized_keys, peer_key]),
        )

        def render(chosen: Mapping[str, Any]) -> dict[str, str]:
            external, users = blueprint.external_cloud_provider, chosen["options"]
            if self.is_server:
                config = server_config(settings.network, api_names=chosen["api_names"], external=external, users=users)
            else:
                config = agent_config(external=external, users=users)
            return {
                "role": "server" if self.is_server else "agent",
                "version": chosen["version"],
                "download-url": settings.k3s_download_url,
                # So that undoing an edit is a change too, also for a node whose roll ended after Pulumi was killed.
                "edition": secrets.token_hex(8),
                "config.yaml": yaml.safe_dump(config),
                "authorized-keys": "".join(f"{key}\n" for key in chosen["authorized_keys"]),
            }

        kept = scope.stash(
            f"{group.name}-config",
            Output.secret(choices.apply(render).apply(lambda files: files | {"roll": steps.archive("roll", files)})),
            replacement_trigger=Output.all(choices, salt),
        ).output
        self.roll: Output[str] = kept["roll"]
        self.files: steps.Data = {
            **self.release,
            **{name: kept[name] for name in ("role", "config.yaml", "authorized-keys")},
        }


def sorted_keys(keys: list[str | Output[str]]) -> Output[list[str]]:
    return Output.from_input(keys).apply(lambda known: sorted(set(map(str, known))))
