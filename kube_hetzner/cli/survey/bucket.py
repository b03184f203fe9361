"""The S3 bucket that holds snapshots. It is asked from here, so it needs no living cluster."""

import base64
import contextlib
import io
import tarfile
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from ...common.names import CONTROL_PLANE, normalized
from ...common.option_values import is_on
from ...common.volume_backups import SNAPSHOTS_FOLDER
from ...inspection.answers import Snapshot
from ...s3.bucket import Bucket
from ...s3.region import DEFAULT_REGION
from ...state.kept import unwrap
from ...state.names import SCRIPTS

if TYPE_CHECKING:
    from ..stack.cluster import StoredCluster


class SnapshotBucket(Bucket):
    @classmethod
    def of_cluster(cls, cluster: "StoredCluster") -> Self | None:
        """Returns the bucket that the cluster's k3s uploads to."""
        return cls.of_k3s(cluster.k3s_config, _setup_files(cluster))

    @classmethod
    def of_k3s(cls, config: Mapping[str, Any], files: Mapping[str, str] | None = None) -> Self | None:
        """Returns the bucket of these options of k3s. `files` are a control plane's files, by their paths."""
        if not (is_on(config.get("etcd-s3")) and "etcd-s3-access-key" in config):
            return None
        options = {option.removeprefix("etcd-s3-"): value for option, value in config.items()}
        endpoint = ("http://" if is_on(options.get("insecure")) else "") + options.get("endpoint", "s3.amazonaws.com")
        return cls.of({"region": DEFAULT_REGION, **options, "endpoint": endpoint}, config, files or {})

    @classmethod
    def of_configuration(cls, configuration: Mapping[str, Any]) -> Self | None:
        """Returns the bucket that a stack's file names. A stack that is about to be restored has nothing else."""

        def of_control_planes(*path: str) -> dict[str, Any]:
            return _section(configuration, *path) | _section(configuration, "control_plane", *path)

        written = of_control_planes("node_setup", "files")
        files = {path: str(file.get("content", "")) for path, file in written.items() if isinstance(file, dict)}
        for section in ("restore", "backups"):
            with contextlib.suppress(KeyError):
                usual = {"folder": SNAPSHOTS_FOLDER} if _section(configuration, section, "volumes") else {}
                return cls.of(usual | _section(configuration, section, "s3"), of_control_planes("k3s_config"), files)
        return None

    def snapshots(self) -> list[Snapshot]:
        """Lists the snapshots of every cluster that uses the folder. k3s keeps its own notes in a subfolder."""
        with self.client() as client:
            return [
                Snapshot(str(each.object_name).removeprefix(self._key("")), each.last_modified, each.size or 0)
                for each in client.list_objects(self.name, self._key(""))
                if not each.is_dir and each.last_modified
            ]

    def read(self, snapshot: str) -> Iterator[bytes]:
        with self.client() as client, client.get_object(self.name, self._key(snapshot)) as reply:
            yield from reply.stream()

    def _key(self, name: str) -> str:
        return f"{self.folder}/{name}" if self.folder else name


def _setup_files(cluster: "StoredCluster") -> dict[str, str]:
    """Returns the files that node_setup gives the control planes, by their paths. The state has them in `roll`."""
    stash = cluster.child(f"{CONTROL_PLANE}-{SCRIPTS}")
    if not (stash and cluster.k3s_config.get("etcd-s3-endpoint-ca")):
        return {}
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(unwrap(stash.inputs["input"])["archive"]))) as archive:
        texts = {each.name: file.read().decode() for each in archive if (file := archive.extractfile(each))}
    # The pool's files come after the cluster's, and replace them.
    folders = sorted(
        name.removesuffix("/path") for name in texts if name.startswith("data/setup/") and name.endswith("/path")
    )
    return {texts[f"{folder}/path"]: texts[f"{folder}/content"] for folder in folders}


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
