"""How we log in to a new server: the SSH keys, and the user data that brings them.

Pods can read user data. It has no `runcmd`, which would displace Hetzner's own.
"""

import secrets
from typing import Any

import pulumi_hcloud as hcloud
import yaml
from pulumi import Input, Output

from ...common import keys
from ...engine.stashes import remember
from ...k3s.blueprint import HostLogin
from ...k3s.key_ring import open_ring
from ...state.names import HOST_KEY_SEED, SSH_PRIVATE_KEY
from ..project import Project


class ServerAccess:
    def __init__(self, project: Project, key_generation: int) -> None:
        scope = project.generation_scope
        first_key = remember(scope, SSH_PRIVATE_KEY, keys.new_ssh_key(), secret=True)
        self.ring = open_ring(scope, first_key, key_generation)
        self.private_key = self.ring.key if self.ring else first_key
        self._working_key = self.ring.working_key if self.ring else first_key
        self._host_key_seed = remember(scope, HOST_KEY_SEED, secrets.token_hex(32), secret=True)
        # A server that is ordered without one of the project's SSH keys has an expired root password, and runs no
        # command. So we register a throwaway key. A project accepts each key only once, so it might refuse a
        # user's key, or our own after a killed `up`.
        self.project_key = hcloud.SshKey(
            scope.name("ssh-key"),
            public_key=keys.ssh_public_key(keys.new_ssh_key()),
            labels=project.labels(),
            opts=scope.options(ignore_changes=["publicKey"]),
        ).id

    def user_data(self, key: str) -> Output[str]:
        host_key = self._host_key(key)
        admitted = [self._working_key, self.private_key]
        return self._cloud_config(admitted, ssh_keys={"ecdsa_private": host_key[0], "ecdsa_public": host_key[1]})

    def user_data_that_runs(self, script: Output[str]) -> Output[str]:
        file = {"path": "/var/lib/cloud/scripts/per-instance/kube-hetzner", "permissions": "0700", "content": script}
        return self._cloud_config([self.private_key], write_files=[file])

    def first_login(self, key: str, address: Input[str]) -> HostLogin:
        return HostLogin(address=address, host_key=self._host_key(key)[1], private_key=self._working_key)

    def _host_key(self, key: str) -> Output[tuple[str, str]]:
        return self._host_key_seed.apply(lambda seed: keys.derive_host_key(seed, key))

    def _cloud_config(self, admitted: list[Output[str]], **more: Any) -> Output[str]:
        public = Output.all(*admitted).apply(lambda known: [*map(keys.ssh_public_key, dict.fromkeys(known))])
        config = {"ssh_pwauth": False, "ssh_authorized_keys": public, **more}
        return Output.from_input(config).apply(lambda known: "#cloud-config\n" + yaml.safe_dump(known))
