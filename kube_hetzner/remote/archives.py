"""The archive in which a script and its data reach a host, and the command that runs it there."""

import base64
import gzip
import io
import re
import tarfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
# The sources are sorted by who runs them. A machine gets them without that first folder, so that `node/join.sh` arrives
# as `join.sh`, and `node/lib/service.sh` beside `lib/common.sh`. Installed timers rely on these paths.
SOURCES = {
    re.sub(r"^(node|cluster|gateway|timers|command)/", "", path.relative_to(_FOLDER / "scripts").as_posix()): path
    for path in (_FOLDER / "scripts").rglob("*.sh")
}
LAUNCHER = """sh -c 'd=$(mktemp -d -p /run) && trap "rm -rf $d" EXIT && cd $d && base64 -d | tar -xzm && bash $0.sh'"""


def archive(script: str, data: Mapping[str, Any], *, with_controller: bool = False) -> str:
    files = _scripts(f"{script}.sh") | {f"data/{name}": text.encode() for name, text in data.items()}
    if with_controller:
        files |= _controller()
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o600
            tar.addfile(member, io.BytesIO(content))
    # With the time in it, the same files would give another archive at every run.
    return base64.b64encode(gzip.compress(buffer.getvalue(), mtime=0)).decode()


def script(name: str) -> str:
    """Returns the text of a script that travels among the data, so that only the nodes which need it carry it."""
    return _scripts(f"{name}.sh")[f"{name}.sh"].decode()


@cache
def _scripts(script: str) -> dict[str, bytes]:
    """Returns the script, with the scripts that it sources or needs beside it, all without their comments."""
    text = SOURCES[script].read_text("utf-8")
    lists = re.findall(r"^(?:source|# needs) (.*)", text, re.MULTILINE)
    needed = (_scripts(name) for names in lists for name in names.split())
    # Each step is in the state twice over, and Pulumi writes all of it anew at every change.
    bare = re.sub(r"^ *#(?!!).*\n", "", text, flags=re.MULTILINE)
    return {script: bare.encode()} | {name: content for files in needed for name, content in files.items()}


@cache
def _controller() -> dict[str, bytes]:
    return {f"controller/{file.name}": file.read_bytes() for file in (_FOLDER / "controller").glob("*.py")}
