"""The configuration that a group of hosts shares, kept in the state until the user changes it."""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from ...common.keys import ssh_public_key
from ...common.yaml_text import to_yaml
from ...engine.outputs import fingerprint, resolved
from ...engine.reruns import keep_until
from ...engine.scope import Scope
from ...errors import refuse
from ...remote import archives
from ...settings.checks.setup import check_size
from ...settings.k3s_options import AGENT_OPTIONS, is_server_only
from ...settings.values.kubernetes import API_HEALTH_PORT
from ...state.upgrades import SCRIPTS_REVISION, choice_that_drops
from .. import steps
from ..blueprint import Blueprint, HostGroup
from ..snapshots.backups import backup_options, snapshot_prefix, with_bucket_region
from .k3s_files import agent_config, network_options, server_config
from .node_setup import read_by_k3s, registries_data, setup_data


class GroupConfig:
    """The files that a pool's nodes share.

    A newer release may render another config.yaml. That would restart k3s, so the stored one stays until the user
    changes a setting that goes into it.
    """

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
        self.name, self.max_unavailable, self.template = group.name, group.max_unavailable, group.template
        self.is_server = group is blueprint.control_plane
        self.is_reached_by_coordinator = blueprint.node_key is not None
        has_local_storage = self.is_server and blueprint.local_storage.enabled
        options = [
            *filter(None, [_implied_options(blueprint, salt) if self.is_server else {}]),
            settings.k3s_config,
            group.k3s_config,
        ]
        setup, registries = setup_data([settings.node_setup, group.node_setup]), registries_data(settings.registries)
        updates = {} if blueprint.os_updates is None else {"os-updates": str(int(blueprint.os_updates))}
        # A setting at its default is not among the choices, so a release that adds one changes no node.
        extras = {**setup, **registries, **({} if blueprint.os_updates else updates)}
        choices = Output.all(
            version=version,
            options=options,
            api_names=blueprint.api_names if self.is_server else [],
            authorized_keys=sorted_keys([*settings.ssh.authorized_keys, peer_key]),
            **({"local_storage": True} if has_local_storage else {}),
            **({"extras": extras} if extras else {}),
            **({} if self.is_server else choice_that_drops(_unknown_options(options))),
        )

        def render(chosen: Mapping[str, Any]) -> dict[str, str]:
            # The settings' checks have seen all but what comes from outputs.
            size = sum(len(text.encode()) for name, text in chosen.get("extras", {}).items() if _is_text(name))
            refuse(check_size("node_setup", size * max(len(group.hosts), 1)))
            external, users = blueprint.external_cloud_provider and not group.is_dedicated, chosen["options"]
            if self.is_server:
                names, users = chosen["api_names"], with_bucket_region(settings.backups, users)
                config = server_config(
                    settings.network, api_names=names, external=external, users=users, local_storage=has_local_storage
                )
            else:
                config = agent_config(external=external, users=users)
            return {
                "role": "server" if self.is_server else "agent",
                "config.yaml": to_yaml(config),
                "authorized-keys": "".join(f"{key}\n" for key in chosen["authorized_keys"]),
            }

        kept, _ = keep_until(
            scope, f"{group.name}-config", choices.apply(render), Output.all(choices, salt), secret=True
        )
        own_files = {path: file.content for path, file in (settings.node_setup.files | group.node_setup.files).items()}
        configuration = Output.concat(kept["config.yaml"], *registries.values())
        watched = resolved([own_files, configuration]).apply(lambda known: read_by_k3s(*known))
        self.for_prepare: steps.Data = {
            "version": version,
            "download-url": settings.k3s_download_url,
            **updates,
            **({"mtu": str(blueprint.mtu)} if blueprint.mtu else {}),
            **(_dedicated_files(blueprint, kept["authorized-keys"], salt) if group.is_dedicated else {}),
        }
        blocked = group.blocked_for_pods
        self.files: steps.Data = {
            **self.for_prepare,
            **setup,
            **registries,
            **({"read-by-k3s": steps.lines(watched.apply(sorted))} if own_files else {}),
            **({"quiet": _if_secret(setup)} if setup else {}),
            **({"floating-ips": steps.lines(group.floating_ips)} if group.floating_ips else {}),
            **({} if group.packet_filter is None else {"dedicated/accepted": group.packet_filter}),
            **({} if blocked is None else {"blocked-for-pods": steps.lines(sorted(set(blocked)))}),
            **(_server_files(blueprint, salt) if self.is_server else {}),
            **{name: kept[name] for name in ("role", "config.yaml", "authorized-keys")},
        }

        # These travel with the files, and a change of them alone runs no `roll`.
        addresses = [ip for each in (blueprint.control_plane, *blueprint.workers) for ip in each.floating_ips]
        self.context: steps.Data = {"all-floating-ips": steps.lines(addresses)} if addresses else {}

        def pack(files: Mapping[str, str]) -> dict[str, str]:
            # The revision is random, so that undoing an edit is a change too. That reaches a node whose roll ended
            # after Pulumi was killed.
            revision = secrets.token_hex(8)
            if self.is_reached_by_coordinator and not self.is_server:  # `rollout` carries the files itself.
                return {"edition": revision}
            archive = archives.archive("roll", {**files, "edition": revision}, with_controller=self.is_server)
            return {"edition": revision, "archive": archive}

        files = resolved(self.files)
        packed = resolved({**self.context, **self.files}).apply(pack)
        made_for = Output.all(files, SCRIPTS_REVISION, salt)
        self._packed, _ = keep_until(scope, f"{group.name}-scripts", packed, made_for, secret=True)
        self.revision: Output[str] = self._packed["edition"]  # It changes whenever one of the files does.

        def digest(value: Any) -> Output[str]:
            return Output.unsecret(Output.all(value, salt).apply(fingerprint))

        restart = digest([version, kept["config.yaml"], registries])
        self.digests = {"restart": restart, "files": digest(watched), "setup": digest(setup)}

    @property
    def roll_archive(self) -> Output[str]:
        """Only for nodes that have a `roll` of their own."""
        return self._packed["archive"]


def sorted_keys(keys: list[str | Output[str]]) -> Output[list[str]]:
    return Output.from_input(keys).apply(lambda known: sorted(set(map(str, known))))


def _implied_options(blueprint: Blueprint, salt: Output[str]) -> dict[str, Any]:
    mirror = blueprint.settings.registries.embedded_mirror
    network = network_options(cni=blueprint.cni, encrypt=blueprint.encrypt, embedded_mirror=mirror)
    return network | backup_options(blueprint.settings.backups, snapshot_prefix(salt))


def _server_files(blueprint: Blueprint, salt: Output[str]) -> steps.Data:
    health = {"health-port": str(API_HEALTH_PORT)} if blueprint.has_api_load_balancer else {}
    local = blueprint.local_storage
    storage = {
        "local-storage.sh": archives.script("local-storage"),
        "local-path-is-default": json.dumps(local.default_storage_class),
    }
    return {"snapshot-prefix": snapshot_prefix(salt), **health, **(storage if local.enabled else {})}


def _dedicated_files(blueprint: Blueprint, authorized_keys: Output[str], salt: Output[str]) -> steps.Data:
    assert blueprint.node_key
    return {
        # A cloud server has the cluster's SSH key from its user data.
        "dedicated/cluster-key": steps.lines([Output.from_input(blueprint.node_key).apply(ssh_public_key)]),
        "authorized-keys": authorized_keys,
        "dedicated/cluster": Output.unsecret(salt.apply(fingerprint)),
        **{f"dedicated/{name}.sh": archives.script(f"dedicated/{name}") for name in ("adopt", "network")},
        "dedicated/leave.sh": archives.script("leave"),
        "dedicated/ssh-keys.sh": archives.script("lib/ssh-keys"),
    }


def _unknown_options(layers: Sequence[Mapping[str, Any]]) -> list[str]:
    return [each for layer in layers for each in layer if each not in AGENT_OPTIONS and not is_server_only(each)]


def _is_text(step_file: str) -> bool:
    return step_file.endswith("/content") or "commands/" in step_file


def _if_secret(value: Any) -> Output[str]:
    secrecy: Output[bool] = Output.from_input(Output.from_input(value).is_secret())
    return secrecy.apply(lambda is_secret: "yes" if is_secret else "")
