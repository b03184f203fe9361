"""The S3 bucket that holds snapshots. It is asked from here, so it needs no living cluster."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from .inspection import Snapshot
from .messages import CommandError

if TYPE_CHECKING:
    import minio

_BAD_KEYS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")


class BucketError(CommandError):
    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.has_bad_keys, self.is_missing = code in _BAD_KEYS, code == "NoSuchBucket"


@dataclass(frozen=True)
class Bucket:
    endpoint: str  # It starts with http:// where there is no TLS.
    name: str
    folder: str
    region: str
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)

    @classmethod
    def of_k3s(cls, config: Mapping[str, Any]) -> Self | None:
        """The one that k3s uploads to."""
        if not (config.get("etcd-s3") and "etcd-s3-access-key" in config):
            return None
        options = {option.removeprefix("etcd-s3-"): value for option, value in config.items()}
        endpoint = ("http://" if options.get("insecure") else "") + options.get("endpoint", "s3.amazonaws.com")
        return cls._of({**options, "endpoint": endpoint})

    @classmethod
    def of_configuration(cls, configuration: Mapping[str, Any]) -> Self | None:
        """The one that a stack's file names. A stack that is about to be restored has nothing else."""
        for section in ("restore", "backups"):
            settings: dict[str, Any] = {}
            for key, value in configuration.items():  # The project's keys and those of `kube-hetzner:` add up.
                if key.partition(":")[2] == section and isinstance(value, dict):
                    settings |= value.get("s3") or {}
            with contextlib.suppress(KeyError):
                return cls._of(settings)
        return None

    @classmethod
    def _of(cls, settings: Mapping[str, Any]) -> Self:
        given = {_letters(key): str(value).strip() for key, value in settings.items()}
        return cls(
            endpoint=given["endpoint"].removeprefix("https://").rstrip("/"),
            name=given["bucket"],
            folder=given.get("folder", "").strip("/"),
            region=given.get("region", "us-east-1"),
            access_key=given["accesskey"],
            secret_key=given["secretkey"],
        )

    def snapshots(self) -> list[Snapshot]:
        """Those of every cluster that uses the folder. k3s keeps its own notes in a subfolder."""
        with self._client() as client:
            return [
                Snapshot(str(each.object_name).removeprefix(self._key("")), each.last_modified, each.size or 0)
                for each in client.list_objects(self.name, self._key(""))
                if not each.is_dir and each.last_modified
            ]

    def read(self, snapshot: str) -> Iterator[bytes]:
        with self._client() as client, client.get_object(self.name, self._key(snapshot)) as reply:
            yield from reply.stream()

    def _key(self, name: str) -> str:
        return f"{self.folder}/{name}" if self.folder else name

    @contextlib.contextmanager
    def _client(self) -> Iterator["minio.Minio"]:
        # These are slow to import, which `status` can do while it waits for the nodes.
        import minio
        import urllib3

        try:
            yield minio.Minio(
                self.endpoint.removeprefix("http://"),
                access_key=self.access_key,
                secret_key=self.secret_key,
                secure=not self.endpoint.startswith("http://"),
                region=self.region,
            )
        except minio.S3Error as error:
            # The whole message of S3 may quote the access key.
            raise BucketError(f"the bucket {self.name} answers {error.code}. Check backups.s3.", error.code) from None
        except (minio.error.MinioException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise BucketError(f"{self.endpoint} does not answer as S3 does: {error}. Check backups.s3.") from None


def path_of_setting(configuration: Mapping[str, Any], setting: str) -> str:
    """The path of a setting of backups.s3, as the stack's file spells it. A second spelling would be refused."""
    for key, value in configuration.items():
        if key.partition(":")[2] == "backups" and isinstance(value, dict):
            for spelt in value.get("s3") or {}:
                if _letters(spelt) == _letters(setting):
                    return f"{key}.s3.{spelt}"
    return f"backups.s3.{setting}"


def _letters(key: str) -> str:
    return key.lower().replace("-", "").replace("_", "")
