"""What the gate asks a bucket. Each function raises a `BucketError` if the bucket refuses or does not answer."""

import io
import secrets

from minio import S3Error
from minio.sse import SseCustomerKey

from ...addons.backups.location import customer_key
from ...common.volume_backups import VOLUMES_FOLDER
from ...s3.bucket import Bucket


def folders(bucket: Bucket, prefix: str) -> list[str]:
    with bucket.client() as client:
        return [str(each.object_name).rstrip("/") for each in client.list_objects(bucket.name, prefix) if each.is_dir]


def encrypts(bucket: Bucket) -> bool:
    """Tries SSE-C on an object of its own. Some services refuse it, and some accept the key and ignore it."""
    name, content = f"{VOLUMES_FOLDER}/check-{secrets.token_hex(8)}", secrets.token_bytes(16)
    key = SseCustomerKey(secrets.token_bytes(32))
    with bucket.client() as client:
        client.put_object(bucket.name, name, io.BytesIO(), 0)  # Keys that cannot write fail here, and not for SSE-C.
        try:
            client.put_object(bucket.name, name, io.BytesIO(content), len(content), sse=key)
            return _read(bucket, name, key) == content and _read(bucket, name, None) != content
        except S3Error:
            return False
        finally:
            client.remove_object(bucket.name, name)


def opens(bucket: Bucket, backups: list[str], password: str) -> bool:
    """Tells whether the password opens any of these backups' folders. One that was cut short may lack its record."""
    key = SseCustomerKey(customer_key(password).encode())
    return any(_read(bucket, f"{backup}/velero-backup.json", key) for backup in backups)


def _read(bucket: Bucket, name: str, key: SseCustomerKey | None) -> bytes | None:
    with bucket.client() as client:
        try:
            with client.get_object(bucket.name, name, ssec=key) as reply:
                return bytes(reply.read())
        except S3Error:
            return None
