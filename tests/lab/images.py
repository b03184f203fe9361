"""The container images, made of packaged programs. Each has its own files on top of busybox and the C library."""

import io
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

from .places import LAB

C_LIBRARY = ["ld-linux*", "libc.so.*", "libm.so.*", "libdl.so.*", "libpthread.so.*", "libresolv.so.*", "librt.so.*"]
APPLETS = ["cat", "chmod", "head", "httpd", "ls", "mkdir", "nslookup", "sh", "sha256sum", "sleep", "sync", "wget"]
APPLETS += ["cp", "df", "fallocate", "grep", "mv", "rm", "touch"]
PYTHON = ["usr/bin/python3.11", "usr/lib/python3.11"]
PYTHON += [f"usr/lib/*-linux-gnu/lib{name}.so.*" for name in ("z", "expat", "ssl", "crypto")]
PYTHON += [
    f"usr/lib/python3/dist-packages/{name}*" for name in ("requests", "urllib3", "idna", "certifi", "char", "six")
]
DISK_TOOLS = ["etc/mke2fs.conf", *(f"usr/sbin/{name}" for name in ("blkid", "e2fsck", "mke2fs", "resize2fs"))]
DISK_TOOLS += [f"usr/lib/*-linux-gnu/lib{name}.so.*" for name in ("blkid", "com_err", "e2p", "ext2fs", "uuid")]
VELERO_VERSION, VELERO_PLUGIN_VERSION = "v1.18.3", "v1.14.3"  # As in setup/go/velero/go.mod.
OPEN_FOLDER = object()  # In place of a file: an empty folder to which every user may write.
IDLE = ["sh", "-c", "trap exit TERM; sleep 1000000 & wait"]


@dataclass
class Image:
    entrypoint: list[str]
    files: dict[str, Path | str] = field(default_factory=dict)  # By path: a file or folder to copy, or a script.
    user: str = ""
    path: str = "/bin:/usr/sbin:/"


def _found(root, patterns):
    return {str(path.relative_to(root)): path for pattern in patterns for path in Path(root).glob(pattern)}


def catalogue(tools):
    """By name and tag. The registry is the mirror of every host, so the names have none."""
    programs, storage, velero = (Path(tools[name]) for name in ("programs", "storage", "velero"))
    stand_ins = _found(tools["image"], PYTHON) | {"k3s": LAB / "k3s"}
    plugin, provisioner = "velero-plugin-for-aws", "local-path-provisioner"
    return {
        **({"library/postgres:18": _postgres(Path(tools["postgres"]).parent)} if tools["postgres"] else {}),
        **({"lab/prometheus:lab": _prometheus(Path(tools["prometheus"]))} if tools["prometheus"] else {}),
        "library/busybox:1.37": Image(["sh"]),
        "library/traefik:lab": Image(["/traefik"], {"traefik": programs / "traefik"}),
        "rancher/mirrored-coredns-coredns:lab": Image(["/coredns"], {"coredns": programs / "coredns"}),
        "rancher/mirrored-pause:lab": Image(IDLE),
        "lab/hcloud-cloud-controller-manager:lab": Image(["/usr/bin/python3.11", "-m", "k3s.ccm"], stand_ins),
        "lab/hcloud-csi-controller:lab": Image(["/usr/bin/python3.11", "-m", "k3s.csi"], stand_ins),
        "lab/hcloud-csi-node:lab": Image(["/csi"], _found(tools["image"], DISK_TOOLS) | {"csi": storage / "storage"}),
        f"rancher/{provisioner}:lab": Image([f"/{provisioner}"], {provisioner: storage / provisioner}),
        f"velero/velero:{VELERO_VERSION}": Image(
            [],
            {name: velero / name for name in ("velero", "velero-restore-helper")} | _account("cnb", 1002),
            user="cnb:cnb",
        ),
        f"velero/{plugin}:{VELERO_PLUGIN_VERSION}": Image(
            ["cp", f"/plugins/{plugin}", "/target/"], {f"plugins/{plugin}": velero / plugin}, user="65532:65532"
        ),
        # For the add-ons that the lab lacks.
        "lab/idle:lab": Image(IDLE, {"cluster-autoscaler": f"#!/bin/sh\n{IDLE[-1]}\n"}),
    }


def _account(name, number):
    passwd = f"root:x:0:0::/root:/bin/sh\n{name}:x:{number}:{number}::/home/{name}:/bin/sh\n"
    return {"etc/passwd": passwd, "etc/group": f"root:x:0:\n{name}:x:{number}:\n", f"home/{name}": OPEN_FOLDER}


def _prometheus(programs):
    templates = _found(programs.parents[1], ["usr/share/prometheus/alertmanager/*.tmpl"])
    return Image([], {name: programs / name for name in ("prometheus", "prometheus-alertmanager")} | templates)


def _postgres(prefix):
    """It has the programs and the account of the official image, and not its entry point."""
    libraries = [name for name in prefix.glob("lib/*.so*") if name.is_file()]
    files = {str(path)[1:]: path for path in (prefix / "bin", prefix / "share", *libraries)}
    return Image([], files | _account("postgres", 999), path=f"{prefix}/bin:/bin")


def layer(files, links=None):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", dereference=True) as archive:
        for path, source in files.items():
            if source is OPEN_FOLDER:
                entry = tarfile.TarInfo(path)
                entry.type, entry.mode = tarfile.DIRTYPE, 0o1777
                archive.addfile(entry)
            elif isinstance(source, str):
                entry = tarfile.TarInfo(path)
                entry.size, entry.mode = len(source), 0o755
                archive.addfile(entry, io.BytesIO(source.encode()))
            else:
                archive.add(source, path, filter=lambda entry: None if "sitecustomize" in entry.name else entry)
        for path, target in (links or {}).items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return content.getvalue()


def base_layer(root):
    files = _found(root, ["bin/busybox", *(f"usr/lib/*-linux-gnu/{name}" for name in C_LIBRARY)]) | {"tmp": OPEN_FOLDER}
    [libraries] = _found(root, ["usr/lib/*-linux-gnu"])
    return layer(files, {f"bin/{name}": "busybox" for name in APPLETS} | {"lib": libraries, "lib64": libraries})
