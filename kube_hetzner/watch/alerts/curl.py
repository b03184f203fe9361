"""Requests to the world outside the cluster. curl limits their whole time, and can sign them for S3."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable

SECONDS = 10
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


def request(url: str, options: Iterable[tuple[str, str]] = (), *, verifies: bool = True) -> tuple[int, str]:
    """Returns the status and the body. The URL and the options go through stdin, where no other process sees them."""
    config = "".join(f'{name} = "{value.translate(_ESCAPES)}"\n' for name, value in [("url", url), *options])
    # Discord refuses some programs by their name.
    flags = ["--silent", "--show-error", "--globoff", "--max-time", str(SECONDS), "--user-agent", "kube-hetzner"]
    command = ["curl", *flags, *([] if verifies else ["--insecure"]), "--write-out", "\n%{http_code}", "--config", "-"]
    result = subprocess.run(command, input=config, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        raise OSError(result.stderr.strip().replace(url, "the URL"))
    body, _, status = result.stdout.rpartition("\n")
    return int(status), body
