"""A script: prints a folder with all that `pip install` needs for this project, since the lab reaches no index."""

import sys
import tomllib

from ..places import CHECKOUT
from .cache import cached
from .progress import work

if __name__ == "__main__":
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    needed = project["project"]["dependencies"] + project["build-system"]["requires"]

    lock = CHECKOUT / "constraints.txt"

    def download(folder):
        command = [sys.executable, "-m", "pip", "wheel", "--constraint", lock, "--wheel-dir", folder, *needed]
        work("downloading wheels for the install test", command)

    print(cached("wheels", (needed, lock.read_text(), sys.version), download))
