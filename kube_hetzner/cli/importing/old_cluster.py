"""The cluster that the volumes come from. kubectl asks it, as its kubeconfig may log in by any method."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..messages import CommandError


@dataclass(frozen=True)
class SourceCluster:
    kubeconfig: Path
    context: str | None

    def get(self, path: str) -> Any:
        return json.loads(self._kubectl("get", f"--raw={path}"))

    def items(self, path: str) -> list[dict[str, Any]]:
        return list(self.get(path)["items"])

    def retain(self, volume: str) -> None:
        """Keeps the cluster from deleting a PersistentVolume's Hetzner volume along with its claim."""
        self._kubectl(
            "patch", f"persistentvolume/{volume}", '--patch={"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
        )

    def _kubectl(self, *arguments: str) -> str:
        if not shutil.which("kubectl"):
            raise CommandError("this needs kubectl. Get it from https://kubernetes.io/docs/tasks/tools/.")
        context = [] if self.context is None else [f"--context={self.context}"]
        command = ["kubectl", f"--kubeconfig={self.kubeconfig}", *context, "--request-timeout=60s", *arguments]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
        if result.returncode:
            reason = result.stderr.strip().rpartition("\n")[2]
            raise CommandError(
                f"the old cluster could not be asked. Check --from and --context. kubectl says: {reason}"
            )
        return result.stdout
