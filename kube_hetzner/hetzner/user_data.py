"""What a server is given to boot with. Pods can read it, and it has no `runcmd`, which would displace Hetzner's own."""

from collections.abc import Sequence

import yaml

from .. import keys


def user_data(host_key: Sequence[str], login_key: str) -> str:
    config = {
        "ssh_pwauth": False,
        "ssh_authorized_keys": [keys.ssh_public_key(login_key)],
        "ssh_keys": {"ecdsa_private": host_key[0], "ecdsa_public": host_key[1]},
    }
    return "#cloud-config\n" + yaml.safe_dump(config)
