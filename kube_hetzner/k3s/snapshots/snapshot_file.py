"""A snapshot of etcd in a file on the machine that runs Pulumi."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from ...engine.project_files import project_path
from ...errors import Problem

# A snapshot is a bbolt database, whose first page has this number after its header. etcd appends the SHA-256 of it.
_MAGIC, _MAGIC_AT = (0xED0CDAED).to_bytes(4, "little"), 16
_CHECKSUM_BYTES = 32
_GET_ONE = "Give the path of a file from `kube-hetzner snapshots download`."
_DAMAGED = "is incomplete or damaged, as it does not match its own checksum. Download it again."


@dataclass(frozen=True)
class SnapshotFile:
    path: Path

    @classmethod
    def in_project(cls, path: str) -> Self:
        """Finds a file from the folder with Pulumi.yaml, as the program may run in another folder."""
        return cls(project_path(path))

    @property
    def is_compressed(self) -> bool:
        """Tells by its content whether the file is compressed, as it may have been renamed."""
        with self.path.open("rb") as file:
            return file.read(2) == b"PK"

    def check(self) -> Iterator[Problem]:
        """Reads the whole file, which takes some seconds for a large snapshot."""
        if fault := self._fault():
            yield Problem("restore.file", f"{self.path} {fault}")

    def _fault(self) -> str | None:
        try:
            if not self.path.exists():
                return f"does not exist. {_GET_ONE} A relative path starts at the folder with Pulumi.yaml."
            if not self.path.is_file():
                return f"is not a file. {_GET_ONE}"
            if not self.path.stat().st_size:
                return "is empty. Download it again."
            with self._database() as database:
                return _fault_of(database)
        except OSError as error:
            return f"cannot be read: {error.strerror or error}. Check its permissions, or download it again."
        except (zipfile.BadZipFile, zlib.error, EOFError):
            return _DAMAGED
        except (IndexError, RuntimeError):  # The archive is empty, has a password, or is packed in an unknown way.
            return f"is not an archive that k3s made. {_GET_ONE}"

    @contextmanager
    def _database(self) -> Iterator[IO[bytes]]:
        if self.is_compressed:
            with zipfile.ZipFile(self.path) as archive, archive.open(archive.infolist()[0]) as member:
                yield member
        else:
            with self.path.open("rb") as file:
                yield file


def _fault_of(database: IO[bytes]) -> str | None:
    held = database.read(_CHECKSUM_BYTES)
    if not held.startswith(_MAGIC, _MAGIC_AT):
        return f"is not a snapshot of etcd. {_GET_ONE}"
    # The last bytes that were read are held back, as they may be the checksum.
    digest = hashlib.sha256()
    while more := database.read(1 << 20):
        held += more
        digest.update(held[:-_CHECKSUM_BYTES])
        held = held[-_CHECKSUM_BYTES:]
    return None if digest.digest() == held else _DAMAGED
