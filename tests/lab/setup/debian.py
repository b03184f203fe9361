"""Programs from Debian's packages, unpacked and not installed, so that no service of theirs starts."""

from .cache import cached
from .progress import work

PROMETHEUS = ["prometheus", "prometheus-alertmanager"]


def programs(name, packages):
    def unpack(folder):
        folder.mkdir()
        script = 'apt-get update; apt-get download "$@" && for each in *.deb; do dpkg -x "$each" . && rm "$each"; done'
        work(f"unpacking {', '.join(packages)} from Debian", ["sh", "-c", script, "sh", *packages], cwd=folder)

    return cached(name, packages, unpack) / "usr/bin"
