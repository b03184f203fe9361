"""The lab's first process: furnishes the namespaces, starts the cloud, and runs the command."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

from . import client, mirror
from .places import CGROUP, CHECKOUT, HOSTS, NAME_SERVERS, OPERATOR, SITE, STATE
from .setup.progress import say
from .world.shell import sh

# Nothing of the user's own accounts and clusters comes along.
FOREIGN = ("PULUMI_", "HCLOUD_", "HELM_", "KUBE", "SSH_A", "AWS_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
OURS = ("KUBE_HETZNER_",)


def furnish():
    sh("mount -t tmpfs -o mode=755,size=80% lab /run")
    sh("mount -t sysfs lab /sys")
    sh(f"mount -t cgroup2 lab {CGROUP}")
    sh("ip link set lo up")
    sh(f"ip address add {OPERATOR}/32 dev lo")
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    for folder in ("bin", "state", "tmp"):
        (STATE / folder).mkdir(parents=True)
    HOSTS.write_text(f"127.0.0.1 localhost\n{OPERATOR} cloud.test\n")
    sh(f"mount --bind {HOSTS} /etc/hosts")
    use_the_labs_name_servers()


def use_the_labs_name_servers():
    (STATE / "resolv.conf").write_text("".join(f"nameserver {address}\n" for address in NAME_SERVERS))
    target = Path("/etc/resolv.conf").resolve()
    if not target.exists():  # With systemd-resolved it is a link into /run, which is new and empty here.
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    sh(f"mount --bind {STATE}/resolv.conf {target}")


def write_program(path, *command):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)


def ours(module):
    """A command for one of the lab's modules, from any folder."""
    start = (
        f"import runpy, sys; sys.path.insert(0, {str(CHECKOUT)!r}); runpy.run_module({module!r}, run_name='__main__')"
    )
    return [sys.executable, "-P", "-c", start]


def install_programs(tools):
    for name in ("kubectl", "helm", "helmfile", "etcdctl", "weed"):
        (STATE / "bin" / name).symlink_to(Path(tools["programs"], name))
    (STATE / "bin/velero").symlink_to(Path(tools["velero"], "velero"))
    for name in ("prometheus", "promtool") if tools["prometheus"] else ():
        (STATE / "bin" / name).symlink_to(Path(tools["prometheus"], name))
    write_program(STATE / "bin/lab", *ours("tests.lab.cli"))
    for name, real in tools["pulumi"].items():
        part = name.rpartition("-")[2]
        path = STATE / "bin" / name
        if name.startswith("pulumi-resource-"):
            path = STATE / f"pulumi/plugins/resource-{part}-v{version(f'pulumi-{part}')}" / name
        # These take the language hosts from beside themselves, so a link to them will not do.
        if name in ("pulumi", "pulumi-language-yaml"):
            path.touch()
            subprocess.run(["mount", "--bind", real, path], check=True)
        else:
            write_program(path, *([real] if real else [*ours("tests.lab.plugins.start"), part]))


def environment():
    kept = {k: v for k, v in os.environ.items() if k.startswith(OURS) or not k.upper().startswith(FOREIGN)}
    return kept | {
        "PYTHONDONTWRITEBYTECODE": "",  # Or the program and each stand-in compile all their imports at every start.
        "PATH": f"{STATE}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PULUMI_HOME": f"{STATE}/pulumi",
        "PULUMI_BACKEND_URL": f"file://{STATE}/state",
        "PULUMI_CONFIG_PASSPHRASE": "lab",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_IGNORE_AMBIENT_PLUGINS": "true",
        "HELM_CACHE_HOME": f"{STATE}/helm",
        "HELM_CONFIG_HOME": f"{STATE}/helm",
        "HELM_DATA_HOME": f"{STATE}/helm",
        "KUBECACHEDIR": f"{STATE}/kube",
        "TMPDIR": f"{STATE}/tmp",
        "HCLOUD_ENDPOINT": f"{SITE}/v1",
        "KUBE_HETZNER_CHANNELS": f"{SITE}/v1-release/channels",
        "LAB_SETTINGS": f"{STATE}/settings.json",
    }


def start_cloud(tools, env):
    log = (STATE / "cloud.log").open("w")
    command = [*ours("tests.lab.cloud"), json.dumps(tools)]
    cloud = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    while cloud.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex((OPERATOR, 80)) == 0:
                return
        time.sleep(0.05)
    sys.exit((STATE / "cloud.log").read_text())


def describe(tools):
    parts = {name.removeprefix("pulumi-").replace("resource-", ""): real for name, real in tools["pulumi"].items()}
    parts |= dict.fromkeys(["etcd", "Kubernetes", "containerd", "flannel", "CoreDNS", "Traefik", "Velero"], True)
    parts |= {"charts": tools["charts"]} | dict.fromkeys(["Hetzner API", "k3s", "CCM", "CSI driver"])
    say(f"real: {', '.join(name for name, real in parts.items() if real)}")
    say(f"stand-ins: {', '.join(name for name, real in parts.items() if not real)}")


def main(tools, folder, command):
    furnish()
    install_programs(tools)
    (STATE / "settings.json").write_text(json.dumps(mirror.SETTINGS))
    env = environment()
    start_cloud(tools, env)
    env["HCLOUD_TOKEN"] = client.new_project(real_pods=True)
    describe(tools)
    signal.signal(signal.SIGINT, lambda *_: None)
    child = subprocess.Popen(command, env=env, cwd=folder)
    while True:  # Every orphan in the lab ends up here.
        pid, status = os.wait()
        if pid == child.pid:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), sys.argv[2], sys.argv[3:]))
