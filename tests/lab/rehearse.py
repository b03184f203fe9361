"""`make rehearse`: the program and one of its stacks, with a web app, from nothing to destroy."""

import argparse
import os
import re
import signal
import subprocess
import sys

import urllib3

from . import mirror, s3, web_app
from .client import Project
from .places import CHECKOUT, SITE
from .stack import Stack
from .waiting import eventually

ADDITION = """
from tests.lab import rehearsed_app

rehearsed_app.deploy(cluster)
"""
SIGHTS = {
    "Nodes": "kubectl get nodes --output wide",
    "Add-ons": "helm list --all-namespaces",
    "Pods": "kubectl get pods --all-namespaces",
    "What Hetzner would hold": "lab list",
}
WELCOME = """
The cluster stays until you leave this shell. `kubectl` reaches it, and `lab --help` lists what can go wrong with it.
To try a change, edit {file} in this folder, which is a copy, and run `pulumi up`."""
CLOSING = """
This was a rehearsal. Nothing was made at Hetzner, nothing was billed, and the cluster is gone again.
Pulumi, etcd and Kubernetes were real; Hetzner and k3s were stand-ins (docs/lab.md). For a real cluster: make up"""


def can_run_pods(stack):
    """Asked of the file as it is, so that it is the product that refuses a bad one."""
    network = stack.setting("network")
    is_special = isinstance(network, dict) and (str(network.get("cni")).lower() == "cilium" or network.get("encrypt"))
    return not is_special


def make_what_the_user_owns(stack, project):
    """The DNS zone that the stack names, and a bucket. The cluster orders a Floating IP in place of the user's."""
    if isinstance(dns := stack.setting("dns"), dict) and isinstance(dns.get("zone"), str):
        project.add_zone(dns["zone"].lower().removesuffix("."))
        stack.use({"addons": mirror.DNS_WEBHOOK})
    stack.use({"addons": mirror.GATEWAY_API})
    if isinstance(backups := stack.setting("backups"), dict) and backups.get("s3"):
        stack.edit(backups={"s3": None})
        stack.use({"backups": {"s3": s3.new_bucket("rehearsal")}, "addons": mirror.VELERO})
    if isinstance(alerts := stack.setting("alerts"), dict):
        stack.edit(alerts={key: f"{SITE}/nobody" for key in alerts if key.lower() in ("webhook", "heartbeat")})
    if isinstance(addons := stack.setting("addons"), dict) and addons.get("monitoring"):
        stack.use({"addons": mirror.MONITORING})
    for front in ("api", "ingress"):
        settings = stack.setting(front)
        for key in ("floatingIp", "floating_ip") if isinstance(settings, dict) else ():
            if re.fullmatch(r"\d+(\.\d+){3}", str(settings.get(key))):
                stack.edit(**{front: {key: True}})


def fetch_page(stack):
    address = stack.outputs().get("ingress_ip")
    if not (address and stack.run("kubectl", "get", "ingressclasses", "--output=name")):
        page = stack.run("kubectl", "get", "--raw", "/api/v1/namespaces/default/services/hello/proxy/")
        return f"The web app, through the API, as this stack has no public ingress\n{page.strip()}"
    urllib3.disable_warnings()
    return f"The web app, at http://{address}\n{eventually(lambda: web_app.visit(address))[0]}"


def open_shell(stack):
    kubeconfig = stack.folder / "kubeconfig"
    kubeconfig.write_text(stack.outputs()["kubeconfig"])
    print(WELCOME.format(file=stack.file.relative_to(stack.folder)), flush=True)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the shell.
    env = os.environ | stack.env | {"KUBECONFIG": kubeconfig, "PULUMI_STACK": stack.name, "PS1": "rehearsal$ "}
    subprocess.run(["bash", "--norc"], cwd=stack.folder, env=env)


def main(name, sold_out, keep):
    stack = Stack.of_checkout(name, PYTHONPATH=str(CHECKOUT))
    with (stack.folder / "__main__.py").open("a") as program:
        program.write(ADDITION)
    make_what_the_user_owns(stack, Project())
    has_pods = can_run_pods(stack)
    Project().set_conditions(sold_out=sold_out, real_pods=has_pods)
    print("\nStep 1 of 3: creating the cluster. About 1 minute is left for one node, and 3 for six.", flush=True)
    stack.pulumi("up", "--yes", "--suppress-outputs", show=True)
    print("\nStep 2 of 3: looking at the cluster. Less than a minute is left.", flush=True)
    for title, command in SIGHTS.items():
        print(f"\n{title}\n{stack.run(*command.split())}", end="", flush=True)
    without_pods = "The lab has neither Cilium nor WireGuard, so these pods were only reported as running."
    print(f"\n{fetch_page(stack) if has_pods else without_pods}", flush=True)
    if keep:
        open_shell(stack)
    print("\nStep 3 of 3: destroying the cluster. A few seconds are left.", flush=True)
    stack.pulumi("destroy", "--yes")
    print(CLOSING)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("name")
    parser.add_argument("sold_out", nargs="*")
    parser.add_argument("--keep", action="store_true")
    try:
        main(**vars(parser.parse_args()))
    except AssertionError as error:
        sys.exit(f"{error}\nThe rehearsal failed. Nothing was made at Hetzner.")
