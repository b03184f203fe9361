"""The scripts as a machine gets them, and the data in the archive that a step sends."""

import base64
import io
import shutil
import tarfile
import tempfile
from pathlib import Path

from tests.lab.places import CHECKOUT

_folder = tempfile.TemporaryDirectory()
SCRIPTS = Path(_folder.name)
for _room in (CHECKOUT / "kube_hetzner/remote/scripts").iterdir():
    shutil.copytree(_room, SCRIPTS / "lib" if _room.name == "lib" else SCRIPTS, dirs_exist_ok=True)


def files_in(archive):
    """The data that a step takes to its node."""
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(archive))) as tar:
        files = {member.name.removeprefix("./"): tar.extractfile(member).read() for member in tar if member.isfile()}
    return {name.removeprefix("data/"): content.decode() for name, content in files.items() if name.startswith("data/")}
