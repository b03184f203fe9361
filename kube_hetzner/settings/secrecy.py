"""Which settings are secret. A test holds the list to the model."""

import re
from fnmatch import fnmatchcase

SECRET_SETTINGS = (
    "hcloud_token",
    "addons.hcloud_token",
    "dns.hcloud_token",
    "addons.csi.encryption_passphrase",
    "backups.s3.access_key",
    "backups.s3.secret_key",
    "backups.volumes.password",
    "backups.volumes.restore_from.s3.access_key",
    "backups.volumes.restore_from.s3.secret_key",
    "alerts.webhook",
    "alerts.heartbeat",
    "restore.s3.access_key",
    "restore.s3.secret_key",
    "restore.k3s_token",
    "registries.configs.*.auth.password",
    "registries.configs.*.auth.auth",
    "node_pools.*.hosts.*.private_key",
    "node_pools.*.hosts.*.passphrase",
)
SECRET_NAMES = {path.rpartition(".")[2] for path in SECRET_SETTINGS}
URL_WITH_PASSWORD = r"\w+://[^/\s]*:[^/\s]*@"
_SECRET_K3S_OPTIONS = r"(.*\.)?k3s_config\.(etcd-s3-(.*-key|session-token)|vpn-auth)"
_LIKE_A_CREDENTIAL = r"(?i).*(token|password|passphrase|secret|private.?key|access.?key|api.?key).*|(vpn-)?auth"


def is_secret(path: str) -> bool:
    return any(fnmatchcase(path, each) for each in SECRET_SETTINGS) or bool(re.fullmatch(_SECRET_K3S_OPTIONS, path))


def may_be_secret(name: str) -> bool:
    """Judges a key by its name alone, as the model knows nothing of the keys in a chart's values."""
    return name in SECRET_NAMES or bool(re.fullmatch(_LIKE_A_CREDENTIAL, name))
