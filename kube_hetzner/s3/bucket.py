"""A bucket, reached as k3s reaches it, and its errors in words."""

import contextlib
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from ..common.names import normalized
from ..common.option_values import is_on
from .connection import authorities_in, connection_pool
from .errors import BucketError
from .region import region_of

if TYPE_CHECKING:
    import minio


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
    def of(cls, settings: Mapping[str, Any], k3s_config: Mapping[str, Any], files: Mapping[str, str]) -> Self:
        """Reads settings such as those of backups.s3. `files` are a control plane's files, by their paths."""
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

    @contextlib.contextmanager
    def client(self) -> Iterator["minio.Minio"]:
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
