"""The setting k3s_version in a stack's configuration."""

import contextlib
from collections.abc import Iterator

from ...common.names import normalized
from ...lifecycle.versions import as_k3s_writes, is_exact
from ...state.names import READS_CONFIGURATION
from ..stack.cluster import StoredCluster


class VersionSetting:
    def __init__(self, cluster: StoredCluster) -> None:
        self._cluster, self._stack = cluster, cluster.stack
        namespaces = ("kube-hetzner", self._stack.origin.partition("/")[0])
        self._values = {
            key: str(value)
            for key, value in self._stack.configuration().items()
            if key.partition(":")[0] in namespaces and normalized(key.partition(":")[2]) == "k3sversion"
        }

    @property
    def version(self) -> str | None:
        return next(filter(is_exact, map(as_k3s_writes, self._values.values())), None)

    def is_read(self) -> bool:
        """Tells whether the cluster takes its version from the configuration, and not from the program's code."""
        if self._values:
            return True
        # In the state of the first release, nothing says how the program makes its cluster.
        has_a_record = bool(self._cluster.settings)
        urns = [each.urn for each in self._stack.resources]
        urns += [] if has_a_record else [step["urn"] for step in self._stack.preview({}).get("steps", [])]
        reads_the_configuration = any(urn.endswith(f"::{self._cluster.name}-{READS_CONFIGURATION}") for urn in urns)
        return reads_the_configuration and "k3s_version" not in self._cluster.settings

    @contextlib.contextmanager
    def trying(self, version: str) -> Iterator[None]:
        """Writes the version, under the keys that the user has spelt. If the block fails, it is taken back."""
        before, keys = self._values, [*self._values] or ["k3sVersion"]
        try:
            self._write(dict.fromkeys(keys, version))
            yield
        except BaseException:
            self._write(before)
            raise

    def _write(self, values: dict[str, str]) -> None:
        gone, self._values = self._values.keys() - values.keys(), values
        for key, value in values.items():
            self._stack.pulumi("config", "set", "--plaintext", key, value)
        for key in gone:
            self._stack.pulumi("config", "rm", key)
