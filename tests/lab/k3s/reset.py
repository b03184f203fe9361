"""`k3s server --cluster-reset` with no snapshot: this server keeps its data, and becomes etcd's only member."""

import os
import socket

from . import etcd
from .base import fatal, log, retry
from .snapshots import RESET_FLAG


def reset_membership(config, version):
    if "server" in config:
        fatal("cannot perform cluster-reset while server URL is set")
    if RESET_FLAG.exists():
        fatal(f"Managed etcd cluster membership was previously reset. To reset again, first delete {RESET_FLAG}")
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", 6443)) == 0:
            fatal("listen tcp :6443: bind: address already in use")
    # As in k3s, the member gets a new name, and the flag is there before the reset has succeeded.
    (etcd.DATA / "name").unlink(missing_ok=True)
    store = etcd.Etcd(config, version)
    RESET_FLAG.touch()
    store.start(alone=True)

    def is_alone():
        if [member["name"] for member in store.members()] != [store.name]:
            raise OSError("etcd still has more than one member")

    retry("etcd", is_alone)
    log("Managed etcd cluster membership has been reset, restart without --cluster-reset flag now.")
    os._exit(0)
