"""Reads the files that the settings name: manifests, charts' values and nodes' files."""

from os.path import expanduser
from pathlib import Path

import pulumi

from ..common.yaml_text import MAX_BYTES


def read_project_file(path: str) -> bytes:
    """Reads a file whose path is relative to the folder with Pulumi.yaml. Raises a ValueError that names the fix."""
    file = project_path(path)
    try:
        if not file.exists():
            fix = "Download it into the project." if "://" in path else "Correct the path."
            raise ValueError(f"{path} does not exist. A relative path starts at the folder with Pulumi.yaml. {fix}")
        if not file.is_file():
            raise ValueError(f"{path} is not a file. Name one file, and not a folder or a device.")
        with file.open("rb") as opened:
            content = opened.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from None
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path} is larger than {MAX_BYTES >> 20} MiB, which is the limit. Split it.")
    return content


def project_path(path: str) -> Path:
    """Resolves a path from the project's folder. Pulumi does not tell that to a plugin, but runs it there or below."""
    here = Path.cwd()
    above = (folder for folder in (here, *here.parents) if (folder / "Pulumi.yaml").exists())
    folder = Path(pulumi.get_root_directory() or next(above, here)).absolute()
    return folder / expanduser(path)  # noqa: PTH111 - `Path.expanduser` raises for a name such as ~old.
