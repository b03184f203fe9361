"""The files that a control plane needs to run `watch/`."""

from functools import cache
from pathlib import Path

from ...remote.archives import script

_PACKAGE = Path(__file__).parents[2]
# The package's own `__init__.py` is left out, as it would import Pulumi.
_SOURCES = (
    "watch/**/*.py",
    "diagnosis/*.py",
    "inspection/*.py",
    "lifecycle/*.py",
    *(f"common/{name}.py" for name in ("background", "names", "option_values", "volume_backups", "watch")),
    *(f"remote/controller/{name}.py" for name in ("decisions", "facts", "observe", "spares", "waiting_pods")),
    *("remote/kube_api.py", "remote/ssh.py", "hetzner/api/labels.py", "hetzner/api/rest.py", "s3/errors.py"),
)


@cache
def program_files() -> dict[str, str]:
    sources = (path for pattern in _SOURCES for path in _PACKAGE.glob(pattern))
    files = {f"kube_hetzner/{path.relative_to(_PACKAGE).as_posix()}": path.read_text("utf-8") for path in sources}
    return files | {"inspect.sh": script("inspect")}
