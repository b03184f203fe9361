"""The bucket for the backups of prod, from an address as people copy it."""

import re
from typing import Any, NamedTuple

import click

from ...errors import SettingsError
from ...settings.model import S3

NONE = "none"
_EXPECTED = "Write it like fsn1.your-objectstorage.com/my-backups, or leave the backups out with none."
# The checks of a new stack need keys, which are never written: they are secrets, for which Pulumi asks.
ANY_KEYS = {"access_key": "later", "secret_key": "later"}


class BucketAddress(NamedTuple):
    endpoint: str
    name: str

    @property
    def settings(self) -> dict[str, Any]:
        return {"backups": {"s3": {"endpoint": self.endpoint, "bucket": self.name}, "volumes": {"enabled": True}}}


def read_bucket(answer: str) -> BucketAddress | None:
    """Reads ENDPOINT/BUCKET, or the address of a bucket as Hetzner's Console shows it."""
    text = answer.strip().rstrip("/")
    if text.lower() in ("", NONE):
        return None
    hosted = re.fullmatch(r"(?i)(?:https://)?(?P<name>[-a-z0-9]+)\.(?P<endpoint>\w+\.your-objectstorage\.com)", text)
    parts = hosted or re.fullmatch(r"(?i)(?P<endpoint>(https?://)?[^/:@]+(:\d+)?)/(?P<name>[-.\w]+)", text)
    if not parts:
        raise click.BadParameter(f"This is not the address of a bucket. {_EXPECTED}")
    try:
        s3 = S3.parse({"endpoint": parts["endpoint"], "bucket": parts["name"], **ANY_KEYS})
    except SettingsError:
        raise click.BadParameter(f"This has no S3 endpoint. {_EXPECTED}") from None
    return BucketAddress(str(s3.endpoint), parts["name"])
