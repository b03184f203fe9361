"""Where a cluster's backups are: the bucket, the folder in it, and the key with which the bucket encrypts them."""

from pulumi import Output

from ...common import keys
from ...common.volume_backups import VOLUMES_FOLDER
from ...engine.outputs import resolved
from ...s3.bucket import Bucket
from ...settings.model import S3, Settings

# A folder's name tells whether its objects are encrypted, so that a cluster which reads it need not be told.
_WITHOUT_SECRETS = "-no-secrets"


def backup_id(owner: str, generation: int) -> str:
    """Returns what differs for each cluster and generation. It is in the names of the folder and of every backup."""
    return owner[:8] + (f"-g{generation}" if generation else "")


def folder_prefix(name: str, owner: str) -> str:
    """Returns what the folders of all of a cluster's generations start with."""
    return f"{VOLUMES_FOLDER}/{name}-{backup_id(owner, 0)}"


def folder_of(name: str, owner: str, settings: Settings) -> str:
    suffix = "" if settings.backups.volumes.include_secrets else _WITHOUT_SECRETS
    return f"{VOLUMES_FOLDER}/{name}-{backup_id(owner, settings.generation)}{suffix}"


def holds_secrets(folder: str) -> bool:
    return not folder.endswith(_WITHOUT_SECRETS)


def customer_key(password: str) -> str:
    """Returns the 32 bytes for SSE-C. Velero encrypts the data of volumes itself, and not its archive of objects."""
    return keys.derive(password, "bucket")[:32]


def bucket_of(s3: S3, settings: Settings) -> Output[Bucket]:
    """Returns the bucket, with the trust and the kind of address that `k3s_config` gives it for etcd's snapshots."""
    options = {**settings.k3s_config, **settings.control_plane.k3s_config}
    options = {name: value for name, value in options.items() if name.startswith("etcd-s3-")}
    written = {**settings.node_setup.files, **settings.control_plane.node_setup.files}
    files = {path: file.content for path, file in written.items() if "etcd-s3-endpoint-ca" in options}
    return resolved([dict(s3), options, files]).apply(lambda known: Bucket.of(*known))
