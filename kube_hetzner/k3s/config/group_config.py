"""The configuration that a group of hosts shares, kept in the state until the user changes it."""

import json
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from ...common.keys import ssh_public_key
from ...common.yaml_text import to_yaml
from ...engine.outputs import after, fingerprint, resolved
from ...engine.reruns import keep_until
from ...engine.scope import Scope
from ...errors import refuse
from ...remote import archives
from ...settings.checks.setup import check_size
from ...settings.hardening import NONE, options_of
from ...settings.k3s_options import AGENT_OPTIONS, is_server_only
from ...settings.values.kubernetes import API_HEALTH_PORT
from ...state.names import CONFIG, SCRIPTS
from ...state.upgrades import SCRIPTS_REVISION, choice_that_drops
from .. import steps
from ..blueprint import Blueprint, HostGroup
from ..hardening.files import files_of
from ..hardening.profile import Hardening
from ..snapshots.backups import backup_options, snapshot_prefix, with_bucket_region
from .gateway_crds import disables_gateway_crds
from .k3s_files import agent_config, network_options, server_config
from .node_setup import read_by_k3s, registries_data, setup_data


class GroupConfig:
    """The files that a pool's nodes share.

    A newer release may render another config.yaml. A new file would restart k3s, so the stored file stays until the
    user changes a setting that goes into it.
    """

    def __init__(
        self,
        scope: Scope,
        blueprint: Blueprint,
        group: HostGroup,
        version: Input[str],
        peer_key: Output[str],
        salt: Output[str],
        hardening: Hardening,
    ) -> None:
        self._scope, self._blueprint, self._group, self._salt = scope, blueprint, group, salt
        self.name, self.max_unavailable, self.template = group.name, group.max_unavailable, group.template
        self.is_server = group is blueprint.control_plane
        self.is_reached_by_coordinator = blueprint.node_key is not None
        self._has_local_storage = self.is_server and blueprint.local_storage.enabled
        self._setup = setup_data([blueprint.settings.node_setup, group.node_setup])
        self._users_files = blueprint.settings.node_setup.files | group.node_setup.files
        self._registries = registries_data(blueprint.settings.registries)
        self._hardening = hardening.profile

        kept = self._keep_rendered(after(self._choices(version, peer_key), hardening.default))
        watched = self._watched_files(kept["config.yaml"])
        self.for_prepare = self._files_for_prepare(version, kept["authorized-keys"])
        self.files = self._files_for_roll(kept, watched)
        # The context travels with the files, and a change of the context alone runs no `roll`.
        addresses = [ip for each in (blueprint.control_plane, *blueprint.workers) for ip in each.floating_ips]
        self.context: steps.Data = {"all-floating-ips": steps.lines(addresses)} if addresses else {}
        self._packed = self._keep_packed()
        self.revision: Output[str] = self._packed["edition"]  # It changes whenever one of the files does.
        self.digests = {
            "restart": self._digest([version, kept["config.yaml"], self._registries]),
            "files": self._digest(watched),
            "setup": self._digest(self._setup),
        }

    @property
    def roll_archive(self) -> Output[str]:
        """Returns the archive for `roll`. Only nodes that have a `roll` of their own have such an archive."""
        return self._packed["archive"]

    def _choices(self, version: Input[str], peer_key: Output[str]) -> Output[dict[str, Any]]:
        """Returns what the user has chosen. Its keys are hashed too, so renaming a key can restart k3s."""
        blueprint, settings = self._blueprint, self._blueprint.settings
        implied = _implied_options(blueprint, self._salt) if self.is_server else {}
        options = [*filter(None, [implied]), settings.k3s_config, self._group.k3s_config]
        # A setting at its default is not among the choices, so a release that adds a setting changes no node.
        extras = {**self._setup, **self._registries, **({} if blueprint.os_updates else _os_updates(blueprint))}
        return Output.all(
            version=version,
            options=options,
            api_names=blueprint.api_names if self.is_server else [],
            authorized_keys=sorted_keys([*settings.ssh.authorized_keys, peer_key]),
            **({"local_storage": True} if self._has_local_storage else {}),
            **({"extras": extras} if extras else {}),
            **({} if self._hardening == NONE else {"hardening": self._hardening}),
            **({} if self.is_server else choice_that_drops(_unknown_options(options))),
        )

    def _keep_rendered(self, choices: Output[dict[str, Any]]) -> Output[Any]:
        """Returns the files as they were rendered when the choices last changed."""
        rendered, made_for = choices.apply(self._render), Output.all(choices, self._salt)
        return keep_until(self._scope, f"{self.name}-{CONFIG}", rendered, made_for, secret=True)[0]

    def _render(self, chosen: Mapping[str, Any]) -> dict[str, str]:
        settings, group = self._blueprint.settings, self._group
        # The settings' checks have seen all but what comes from outputs.
        size = sum(len(text.encode()) for name, text in chosen.get("extras", {}).items() if _is_text(name))
        refuse(check_size("node_setup", size * max(len(group.hosts), 1)))
        external, users = self._blueprint.external_cloud_provider and not group.is_dedicated, chosen["options"]
        hardened = options_of(self._hardening)
        if self.is_server:
            config = server_config(
                settings.network,
                api_names=chosen["api_names"],
                external=external,
                users=[hardened, *with_bucket_region(settings.backups, users)],
                local_storage=self._has_local_storage,
                disables_gateway_crds=disables_gateway_crds(self._scope, settings, chosen["version"]),
            )
        else:
            config = agent_config(external=external, users=[hardened, *users])
        return {
            "role": "server" if self.is_server else "agent",
            "config.yaml": to_yaml(config),
            "authorized-keys": "".join(f"{key}\n" for key in chosen["authorized_keys"]),
        }

    def _watched_files(self, config: Output[str]) -> Output[dict[str, str]]:
        """Returns the user's files that k3s reads at its start, and whose change therefore restarts it."""
        contents = {path: file.content for path, file in self._users_files.items()}
        configuration = Output.concat(config, *self._registries.values())
        return resolved([contents, configuration]).apply(lambda known: read_by_k3s(*known))

    def _files_for_prepare(self, version: Input[str], authorized_keys: Output[str]) -> steps.Data:
        blueprint = self._blueprint
        return {
            "version": version,
            "download-url": blueprint.settings.k3s_download_url,
            **_os_updates(blueprint),
            **({"mtu": str(blueprint.mtu)} if blueprint.mtu else {}),
            **(_dedicated_files(blueprint, authorized_keys, self._salt) if self._group.is_dedicated else {}),
        }

    def _files_for_roll(self, kept: Output[Any], watched: Output[dict[str, str]]) -> steps.Data:
        group, blocked = self._group, self._group.blocked_for_pods
        return {
            **self.for_prepare,
            **self._setup,
            **self._registries,
            **steps.in_folder("hardening", files_of(self._hardening, is_server=self.is_server)),
            **({"read-by-k3s": steps.lines(watched.apply(sorted))} if self._users_files else {}),
            **({"quiet": _if_secret(self._setup)} if self._setup else {}),
            **({"floating-ips": steps.lines(group.floating_ips)} if group.floating_ips else {}),
            **({} if group.packet_filter is None else {"dedicated/accepted": group.packet_filter}),
            **({} if blocked is None else {"blocked-for-pods": steps.lines(sorted(set(blocked)))}),
            **(_server_files(self._blueprint, self._salt) if self.is_server else {}),
            **{name: kept[name] for name in ("role", "config.yaml", "authorized-keys")},
        }

    def _keep_packed(self) -> Output[Any]:
        """Returns the revision and the archive from the run in which a file or `SCRIPTS_REVISION` last changed."""
        packed = resolved({**self.context, **self.files}).apply(self._pack)
        made_for = Output.all(resolved(self.files), SCRIPTS_REVISION, self._salt)
        return keep_until(self._scope, f"{self.name}-{SCRIPTS}", packed, made_for, secret=True)[0]

    def _pack(self, files: Mapping[str, str]) -> dict[str, str]:
        # The revision is random, so that undoing an edit is a change too. The undoing then reaches a node whose roll
        # ended after Pulumi was killed.
        revision = secrets.token_hex(8)
        if self.is_reached_by_coordinator and not self.is_server:  # `rollout` carries the files itself.
            return {"edition": revision}
        archive = archives.archive("roll", {**files, "edition": revision}, with_controller=self.is_server)
        return {"edition": revision, "archive": archive}

    def _digest(self, value: Any) -> Output[str]:
        return Output.unsecret(Output.all(value, self._salt).apply(fingerprint))


def sorted_keys(keys: list[str | Output[str]]) -> Output[list[str]]:
    return Output.from_input(keys).apply(lambda known: sorted(set(map(str, known))))


def _os_updates(blueprint: Blueprint) -> dict[str, str]:
    return {} if blueprint.os_updates is None else {"os-updates": str(int(blueprint.os_updates))}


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
