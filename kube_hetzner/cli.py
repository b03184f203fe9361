"""The `kube-hetzner` command: kubectl and SSH from a stack's outputs, with no file left behind."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .access.run_with import private_files, run


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv, argparse.Namespace(stack=None, cwd=None, prefix=""))
    outputs = _outputs(arguments.stack, arguments.cwd)

    def output(name: str) -> Any:
        return outputs.get(arguments.prefix + name) or _fail(
            f"the stack has no output {arguments.prefix + name}. Has `pulumi up` ended, and does the program export it?"
        )

    if arguments.action == "kubeconfig":
        sys.stdout.write(output("kubeconfig"))
        return 0
    if arguments.action == "exec":
        with private_files(kubeconfig=output("kubeconfig")) as folder:
            return run(arguments.command, KUBECONFIG=str(folder / "kubeconfig"))

    nodes = output("nodes")
    node = nodes.get(arguments.node) or next((n for n in nodes.values() if n["name"] == arguments.node), None)
    if node is None:
        _fail(f"there is no node {arguments.node}. Use one of: {', '.join(sorted(nodes))}.")
    key = outputs.get(f"{arguments.prefix}ssh_private_key")
    with private_files(known_hosts=output("known_hosts"), key=key or "") as folder:
        identity = ["-i", str(folder / "key"), "-oIdentitiesOnly=yes"] if key else []
        login = node.get("ssh") or {"address": node["ipv4"], "port": 22, "user": "root"}
        return run([*_ssh(login, folder / "known_hosts", identity), *arguments.command])


def _parser() -> argparse.ArgumentParser:
    stack = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    stack.add_argument("-s", "--stack", help="the stack (default: the selected one)")
    stack.add_argument("-C", "--cwd", help="the Pulumi project's folder (default: this one)")
    stack.add_argument("--prefix", help="the prefix that the cluster's outputs were exported with")
    parser = argparse.ArgumentParser("kube-hetzner", description="Reach a cluster from its stack.", parents=[stack])
    actions = parser.add_subparsers(dest="action", required=True)
    execute = actions.add_parser("exec", parents=[stack], help="run a command with KUBECONFIG set: exec -- kubectl ...")
    execute.add_argument("command", nargs="+")
    actions.add_parser("kubeconfig", parents=[stack], help="print the kubeconfig")
    ssh = actions.add_parser("ssh", parents=[stack], help="log in to a node, with its host key verified")
    ssh.add_argument("node", help="POOL-INDEX, or the node's name")
    ssh.add_argument("command", nargs="*", default=[])
    return parser


def _outputs(stack: str | None, folder: str | None) -> dict[str, Any]:
    # `make up` puts the CLI and the passphrase here.
    home = Path(os.environ.get("PULUMI_HOME") or Path.home() / ".pulumi")
    pulumi = shutil.which("pulumi") or shutil.which("pulumi", path=home / "bin") or _fail("pulumi is not installed.")
    env, passphrase = os.environ | {"PULUMI_HOME": str(home)}, home / "kube-hetzner.passphrase"
    if passphrase.exists() and "PULUMI_CONFIG_PASSPHRASE" not in env:
        env.setdefault("PULUMI_CONFIG_PASSPHRASE_FILE", str(passphrase))
    flags = [*(["--stack", stack] if stack else []), *(["--cwd", folder] if folder else [])]
    command = [pulumi, "stack", "output", "--json", "--show-secrets", *flags]
    result = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if result.returncode:
        sys.exit(result.returncode)
    return dict(json.loads(result.stdout))


def _ssh(login: Mapping[str, Any], known_hosts: Path, options: Sequence[str]) -> list[str]:
    trust = [f'-oUserKnownHostsFile="{known_hosts}"', "-oGlobalKnownHostsFile=none", "-oStrictHostKeyChecking=yes"]
    # This is a ProxyCommand, because ssh does not pass these options on to a ProxyJump.
    if bastion := login.get("bastion"):
        trust.append(f"-oProxyCommand={shlex.join(_ssh(bastion, known_hosts, [*options, '-W', '[%h]:%p']))}")
    return ["ssh", *trust, *options, "-p", str(login["port"]), "-l", login["user"], "--", login["address"]]


def _fail(message: str) -> NoReturn:
    sys.exit(f"kube-hetzner: {message}")
