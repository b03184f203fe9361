"""A server: a container with systemd, cloud-init and sshd."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from ..hetzner.records import public_ip
from ..places import CGROUP, NAME_SERVERS, STATE
from .shell import in_cgroup, remove_cgroup, sh
from .vswitch import IP
from .wiring import Socket

# The containers share the host's kernel, so this is all that makes one an Arm machine.
ARM_UNAME = '#!/bin/sh\n/usr/bin/uname "$@" | sed s/x86_64/aarch64/g\n'
X86_UNAME = '#!/bin/sh\n/usr/bin/uname "$@" | sed s/aarch64/x86_64/g\n'
# These kernel settings are the host's, and read-only. A machine is shown plain files, which start at Linux's defaults.
OWN_SYSCTLS = """\
[Unit]
DefaultDependencies=no
Before=systemd-sysctl.service sysinit.target
[Service]
Type=oneshot
ExecStart=/bin/sh -ec 'mkdir /run/vm /run/kernel; for name in vm/overcommit_memory vm/panic_on_oom kernel/panic \
kernel/panic_on_oops; do echo 0 >/run/$$name; mount --bind /run/$$name /proc/sys/$$name; done'
"""


class Machine:
    def __init__(self, server, private, tools, delays, vswitch=None):
        """A dedicated server has a `vswitch`."""
        self._tools, self._name, self._vswitch = tools, f"server-{server['id']}", vswitch
        self._folder = folder = STATE / self._name
        self._process, self._resets, self._boots, self._runs_pods = None, 0, 0, private["real_pods"]
        self._is_shutting_down = False
        self.disks = folder / "disks"  # The devices of its volumes.
        for part in ("upper", "work", "root", "faults", "disks"):
            (folder / part).mkdir(parents=True)
        layers = f"lowerdir={tools['image']},upperdir={folder}/upper,workdir={folder}/work"
        subprocess.run(["mount", "-t", "overlay", "-o", layers, "overlay", folder / "root"], check=True)
        # Containers' own overlays cannot lie on an overlay.
        sh(f"cp --archive {tools['image']}/var/lib {folder}/lib")
        if public_ip(server):  # As DHCP would.
            (folder / "root/etc/resolv.conf").write_text("".join(f"nameserver {each}\n" for each in NAME_SERVERS))

        seed = folder / "lib/cloud/seed/nocloud"
        seed.mkdir(parents=True)
        meta = {"instance-id": server["id"], "local-hostname": server["name"], "public-keys": private["keys"]}
        meta["location"] = server.get("location", {}).get("name")
        (seed / "meta-data").write_text(json.dumps(meta))
        (seed / "user-data").write_text(private["user_data"])
        (folder / "root/etc/lab-delays.json").write_text(json.dumps(delays))
        if "ssh_connection" in delays:
            (folder / "root/etc/ssh/sshrc").write_text(f"sleep {delays['ssh_connection']}\n")
        (folder / "root/etc/systemd/system/lab-sysctls.service").write_text(OWN_SYSCTLS)
        (folder / "root/etc/systemd/system/sysinit.target.wants/lab-sysctls.service").symlink_to(
            "../lab-sysctls.service"
        )
        uname = folder / "root/usr/local/bin/uname"
        uname.write_text(ARM_UNAME if server["server_type"]["architecture"] == "arm" else X86_UNAME)
        uname.chmod(0o755)
        if vswitch:
            (folder / "root/usr/local/sbin/ip").write_text(IP)
            (folder / "root/usr/local/sbin/ip").chmod(0o755)

    def shut_down(self):
        """Presses the power button. Returns whether the system has ended."""
        if self._process and self._process.poll() is None and not self._is_shutting_down:
            self._process.terminate()
        self._is_shutting_down = True
        return not self._process or self._process.poll() is not None

    def follow(self, server, private, networks, faults):
        rebooting = self._process and (self._process.poll() is not None or private["resets"] != self._resets)
        if rebooting or server["status"] != "running":
            self._power_off()
        self._resets = private["resets"]
        if server["status"] != "running":
            return
        uptime = time.monotonic() - self._booted if self._process else 0
        active = {fault.kind for fault in faults.active(server["name"], uptime)}
        self._raise_flags(active)
        if not self._process:
            self._power_on(server)
        attachments = [] if "nic-missing" in active else server["private_net"]
        if "nic-bare" in active:
            self._socket.plug(attachments, networks, name=lambda index: f"odd{self._boots}x{index}", dhcp=False)
        else:
            self._socket.plug(attachments, networks)

    def remove(self):
        self._power_off()
        sh(f"umount --lazy {self._folder}/root")
        shutil.rmtree(self._folder)

    def _raise_flags(self, active):
        flags = self._folder / "faults"
        for kind in active ^ {flag.name for flag in flags.iterdir()}:
            (flags / kind).touch() if kind in active else (flags / kind).unlink()

    def _power_on(self, server):
        self._socket, self._booted, self._boots = Socket(self._name, server), time.monotonic(), self._boots + 1
        self._is_shutting_down = False
        if self._vswitch:
            self._vswitch.plug(f"to{server['id']:x}x{self._boots}", self._name, server["vswitch"]["vlan"])
        (CGROUP / self._name).mkdir()
        nspawn = [
            *["env", "SYSTEMD_NSPAWN_API_VFS_WRITABLE=network"],  # The sysctls of its own network namespace.
            *["SYSTEMD_SECCOMP=0"] * self._runs_pods,
            *["systemd-nspawn", "--boot", "--register=no", "--keep-unit", "--console=pipe"],
            *["--resolv-conf=off", "--timezone=off", "--link-journal=no", "--capability=CAP_NET_ADMIN"],
            f"--directory={self._folder}/root",
            f"--machine={self._name}",
            f"--network-namespace-path=/run/netns/{self._name}",
            f"--bind-ro={Path(self._tools['programs']).parent}:/opt/lab",
            f"--bind-ro={self._folder}/faults:/etc/lab-faults",
            f"--bind={self._folder}/lib:/var/lib",
            *(self._options_for_pods() if self._runs_pods else []),
        ]
        command = in_cgroup(CGROUP / self._name, nspawn)
        with (self._folder / "console.log").open("a") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _options_for_pods(self):
        """The stand-in k3s runs pods where it finds flannel."""
        devices = ["--bind=/dev/null:/dev/kmsg", f"--bind={self.disks}:/dev/disk/by-id"]
        return ["--capability=all", *devices, f"--bind-ro={self._tools['flannel']}:/opt/flanneld"]

    def _power_off(self):
        if not self._process:
            return
        group = CGROUP / self._name
        self._socket.remove()  # First, so that no peer is told that its connections have ended.
        self._process.kill()
        self._process.wait()
        remove_cgroup(group)
        self._process = None
