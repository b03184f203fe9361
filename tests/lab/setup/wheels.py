"""A script: prints a folder with all that `pip install` needs for this project, since the lab reaches no index."""

import sys
import tomllib

from ..places import CHECKOUT
from .cache import cached, work

if __name__ == "__main__":
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    needed = project["project"]["dependencies"] + project["build-system"]["requires"]

    def download(folder):
        work("downloading wheels for the install test", [sys.executable, "-m", "pip", "wheel", "-w", folder, *needed])

    print(cached("wheels", (needed, sys.version), download))
