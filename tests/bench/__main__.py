"""`make bench`: prints each figure of docs/performance.md."""

import contextlib
import itertools
import json
import re
import statistics
import sys
from pathlib import Path

from tests.e2e.cluster import Cluster
from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack

from .floor import DELAYS, floor
from .light import LightWorkers
from .timing import Run

CONTROL_PLANES = 3
UP = ["up", "--yes", "--skip-preview", "--parallel=100"]
ON_A_CONTROL_PLANE = {"nodeSelector": {"node-role.kubernetes.io/control-plane": "true"}}


def show(measure, figure):
    print(f"{measure:<52}{figure}", flush=True)


@contextlib.contextmanager
def built(pool, workers, **env):
    """With a token of its own for the CCM and another for us, so that Pulumi's requests can be counted."""
    name = f"bench{workers}{'b' * len(env)}"
    client.fault("ssh-refused", name, seconds=DELAYS["create_server"] + DELAYS["boot"])
    settings = {"controlPlane": {"count": CONTROL_PLANES}, "nodePools": {pool: {"count": workers}}}
    cluster = Cluster.named(name, program=CHECKOUT / "__main__.py", api={"loadBalancer": True}, **settings)
    cluster.edit(addons={"hcloudToken": cluster.project.new_token(), "ccm": {"values": ON_A_CONTROL_PLANE}})
    cluster.env |= {"HCLOUD_TOKEN": cluster.project.new_token(), **env}
    with LightWorkers(cluster.project).running() as cluster.light:
        print(f"\n{CONTROL_PLANES} control planes and {workers} {pool} workers", *env)
        cluster.run_up = run = Run(cluster, *UP)
        show("up", f"{run.seconds:.0f} s, {run.seconds / floor(CONTROL_PLANES):.2f} times the floor")
        for step, links in itertools.groupby(
            run.critical_path(), lambda link: re.sub(r"-\d+-roll", "-*-roll", link[0])
        ):
            times = [time for _, *span in links for time in span]
            show(f"  {step}", f"{times[0]:6.1f} to {times[-1]:6.1f}")
        show("Hetzner API requests", sum(client.request_counts(cluster.env["HCLOUD_TOKEN"]).values()))
        show("Peak memory of up", memory(run))
        sizes = state_sizes(cluster)
        own = sum(size for urn, size in sizes.items() if re.search(rf"-{pool}-\d+(-\w+)?$", urn))
        show("State", f"{sum(sizes.values()) / 1000:.0f} KB, and {own / workers / 1000:.1f} KB for each worker")
        yield cluster
    for server in cluster.project.all("servers"):
        cluster.project.call("DELETE", f"servers/{server['id']}", wait=False)


def memory(run):
    return ", ".join(f"{name} {size} MB" for name, size in run.megabytes.items())


def state_sizes(cluster):
    """The bytes of each resource, with its secrets encrypted."""
    return {each["urn"]: len(json.dumps(each)) for each in cluster.json("stack", "export")["deployment"]["resources"]}


def preview(stack, name="preview, no change"):
    runs = [Run(stack, "preview", "--expect-no-changes", "--parallel=100") for _ in range(3)]
    seconds = statistics.median(run.seconds for run in runs)
    show(name, f"{seconds:.1f} s, {memory(runs[-1])}")
    return seconds


def connections(cluster):
    count = "journalctl --unit ssh | grep -c 'Accepted publickey'"
    return {name: int(cluster.on(name, count)) for name in sorted(cluster.servers()) if "-full-" in name}


def small():
    with built("full", 3) as cluster:
        before, running = (
            connections(cluster),
            dict(zip(sorted(cluster.servers()), cluster.k3s_processes(), strict=True)),
        )
        show("SSH connections to create a worker", max(before.values()))

        env = {"HCLOUD_TOKEN": client.new_project(), "BARE_KUBECONFIG": cluster.outputs()["kubeconfig"]}
        bare = Stack.of_checkout("bare", like="dev", program=Path(__file__).with_name("bare.py"), **env)
        bare.up("--skip-preview")
        show("  ratio", f"{preview(cluster) / preview(bare, 'preview of a bare program'):.2f}")

        cluster.edit(nodePools={"full": {"count": 4}})
        show("Adding one worker", f"{Run(cluster, *UP).seconds:.0f} s")
        after = connections(cluster)
        show("  connections to other workers", sum(after[name] - before[name] for name in before))
        show("  restarts", sum(cluster.k3s_processes(name) != [was] for name, was in running.items()))
    return cluster.run_up.seconds


def large(workers):
    with built("light", workers) as cluster:
        show("SSH connections to create a worker", f"{len(cluster.light.connections) / workers:.0f}")
        preview(cluster)
    return cluster.run_up.seconds


def pools():
    many = {f"pool{number}": {"count": 3} for number in range(30)}
    cluster = Cluster.named("pools", program=CHECKOUT / "__main__.py", controlPlane={"count": 3}, nodePools=many)
    run = Run(cluster, "preview", "--parallel=100")
    show("\nfirst preview of 30 pools of 3", f"{run.seconds:.0f} s, {memory(run)}")


def unsaved():
    """Shows what the state's backend costs. Never do this for real: a killed `up` would lose all that it made."""
    with built("light", 90, PULUMI_SKIP_CHECKPOINTS="true") as cluster:
        return cluster.run_up.seconds


if __name__ == "__main__":
    client.slow_down(DELAYS)
    print(f"Delays in seconds: {DELAYS}")
    show("The floor", f"{floor(CONTROL_PLANES):.0f} s")
    parts = {"small": small, "9": lambda: large(9), "90": lambda: large(90), "pools": pools, "unsaved": unsaved}
    seconds = {name: parts[name]() for name in sys.argv[1:] or parts}
    if {"small", "90"} <= seconds.keys():
        show("\nup with 90 workers against 3", f"{seconds['90'] / seconds['small']:.2f}")
