"""The S3 bucket that holds snapshots. It is asked from here, so it needs no living cluster."""

import contextlib
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from ...common.names import normalized
from ...common.option_values import is_on
from ...k3s.snapshots.snapshot_region import DEFAULT_REGION, region_of
from ..inspection import Snapshot
from ..messages import CommandError
from .bucket_connection import authorities_in, connection_pool, setup_files

if TYPE_CHECKING:
    import minio

    from ..stack.cluster import StoredCluster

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
    session_token: str | None = field(default=None, repr=False)
    lookup_type: str = "auto"  # With `dns`, the bucket's name goes into the host name, and with `path` into the path.
    authorities: str = ""  # Certificates in PEM. Without any, the public authorities count.
    verifies: bool = True

    @classmethod
    def of_cluster(cls, cluster: "StoredCluster") -> Self | None:
        """Returns the bucket that the cluster's k3s uploads to."""
        return cls.of_k3s(cluster.k3s_config, setup_files(cluster))

    @classmethod
    def of_k3s(cls, config: Mapping[str, Any], files: Mapping[str, str] | None = None) -> Self | None:
        """Returns the bucket of these options of k3s. `files` are a control plane's files, by their paths."""
        if not (is_on(config.get("etcd-s3")) and "etcd-s3-access-key" in config):
            return None
        options = {option.removeprefix("etcd-s3-"): value for option, value in config.items()}
        endpoint = ("http://" if is_on(options.get("insecure")) else "") + options.get("endpoint", "s3.amazonaws.com")
        return cls._of({"region": DEFAULT_REGION, **options, "endpoint": endpoint}, config, files or {})

    @classmethod
    def of_configuration(cls, configuration: Mapping[str, Any]) -> Self | None:
        """Returns the bucket that a stack's file names. A stack that is about to be restored has nothing else."""

        def of_control_planes(*path: str) -> dict[str, Any]:
            return _section(configuration, *path) | _section(configuration, "control_plane", *path)

        written = of_control_planes("node_setup", "files")
        files = {path: str(file.get("content", "")) for path, file in written.items() if isinstance(file, dict)}
        for section in ("restore", "backups"):
            with contextlib.suppress(KeyError):
                return cls._of(_section(configuration, section, "s3"), of_control_planes("k3s_config"), files)
        return None

    @classmethod
    def _of(cls, settings: Mapping[str, Any], k3s_config: Mapping[str, Any], files: Mapping[str, str]) -> Self:
        given = {normalized(key): str(value).strip() for key, value in settings.items() if value is not None}
        return cls(
            endpoint=given["endpoint"].removeprefix("https://").rstrip("/"),
            name=given["bucket"],
            folder=given.get("folder", "").strip("/"),
            region=given.get("region") or region_of(given["endpoint"]),
            access_key=given["accesskey"],
            secret_key=given["secretkey"],
            session_token=k3s_config.get("etcd-s3-session-token"),
            lookup_type=str(k3s_config.get("etcd-s3-bucket-lookup-type", "auto")).lower(),
            authorities=authorities_in(str(k3s_config.get("etcd-s3-endpoint-ca") or ""), files),
            verifies=not is_on(k3s_config.get("etcd-s3-skip-ssl-verify")),
        )

    def snapshots(self) -> list[Snapshot]:
        """Lists the snapshots of every cluster that uses the folder. k3s keeps its own notes in a subfolder."""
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
        # These libraries are slow to import, which `status` can do while it waits for the nodes.
        import minio
        import urllib3

        try:
            client = minio.Minio(
                self.endpoint.removeprefix("http://"),
                access_key=self.access_key,
                secret_key=self.secret_key,
                session_token=self.session_token,
                secure=not self.endpoint.startswith("http://"),
                region=self.region,
                http_client=connection_pool(self.authorities, verifies=self.verifies),
            )
            if self.lookup_type == "dns":
                client.enable_virtual_style_endpoint()  # type: ignore[no-untyped-call]
            elif self.lookup_type == "path":
                client.disable_virtual_style_endpoint()  # type: ignore[no-untyped-call]
            yield client
        except minio.S3Error as error:
            # The whole message of S3 may quote the access key.
            raise BucketError(f"the bucket {self.name} answers {error.code}. Check backups.s3.", error.code) from None
        except ssl.SSLError:
            raise BucketError("k3s_config.etcd-s3-endpoint-ca holds no certificate. Check that option.") from None
        except (minio.error.MinioException, urllib3.exceptions.HTTPError, ValueError) as error:
            cause = getattr(error, "reason", None) or error
            if isinstance(cause, urllib3.exceptions.SSLError):
                raise BucketError(
                    f"{self.endpoint} has no certificate that this machine trusts: {cause}. If its CA is a private "
                    "one, name a file with that CA in the variable SSL_CERT_FILE."
                ) from None
            raise BucketError(f"{self.endpoint} does not answer as S3 does: {cause}. Check backups.s3.") from None


def path_of_setting(configuration: Mapping[str, Any], setting: str) -> str:
    """Returns the path of a setting of backups.s3 as the stack's file spells it, since two spellings are refused."""
    for key, value in configuration.items():
        if key.partition(":")[2] == "backups" and isinstance(value, dict):
            for spelt in value.get("s3") or {}:
                if normalized(spelt) == normalized(setting):
                    return f"{key}.s3.{spelt}"
    return f"backups.s3.{setting}"


def _section(configuration: Mapping[str, Any], *path: str) -> dict[str, Any]:
    """Returns the section at this path, however it is spelt. The project's and `kube-hetzner:` keys add up."""
    found: dict[str, Any] = {}
    for key, value in configuration.items():
        if normalized(key.rpartition(":")[2]) == normalized(path[0]) and isinstance(value, dict):
            found |= _section(value, *path[1:]) if path[1:] else value
    return found
