"""A volume: a sparse file, which a server gets as a loop device."""

import fcntl
import os
import stat
import struct
from pathlib import Path

from ..places import STATE

# From linux/loop.h.
SET_STATUS, SET_CAPACITY, CONFIGURE, GET_FREE = 0x4C04, 0x4C07, 0x4C0A, 0x4C82
AUTOCLEAR = 4  # The device goes with its last user, so none outlives the lab.
SECTOR = 512


def _status(size_limit=0):
    return struct.pack("32xQ12xI176x", size_limit, AUTOCLEAR)


class Disk:
    def __init__(self, volume):
        self._file, self._size = STATE / f"volume-{volume['id']}", 0
        self._loop = self._node = None
        self._file.touch()

    def follow(self, volume, machine):
        """`machine` is the one that the volume is attached to, or None."""
        node = machine and machine.disks / Path(volume["linux_device"]).name
        if volume["size"] != self._size:
            self._size = volume["size"]
            os.truncate(self._file, self._size << 30)
            if self._loop:
                fcntl.ioctl(self._loop, SET_CAPACITY)
        if node != self._node:
            self._detach()
            if node:
                self._attach(node)

    def remove(self):
        self._detach()
        self._file.unlink()

    def _attach(self, node):
        with Path("/dev/loop-control").open() as control, self._file.open("r+b") as file:
            number = Path(f"/sys/block/loop{fcntl.ioctl(control, GET_FREE)}/dev").read_text()
            os.mknod(node, stat.S_IFBLK | 0o660, os.makedev(*map(int, number.split(":"))))
            self._loop, self._node = os.open(node, os.O_RDWR), node
            fcntl.ioctl(self._loop, CONFIGURE, struct.pack("I4x232s64x", file.fileno(), _status()))

    def _detach(self):
        """A server that still has the disk mounted gets errors from then on, as the device shrinks to one sector."""
        if self._loop:
            fcntl.ioctl(self._loop, SET_STATUS, _status(size_limit=SECTOR))
            os.close(self._loop)
            self._node.unlink(missing_ok=True)
        self._loop = self._node = None
