"""`make bench`: prints each figure of docs/performance.md beside its target, and where the time of each run went."""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from tests.e2e.cluster import Cluster, is_ready
from tests.lab import client
from tests.lab.places import CHECKOUT
from tests.lab.stack import Stack
from tests.lab.waiting import eventually

from . import backups, floor, healing
from .floor import DELAYS
from .light import LightWorkers
from .table import Table
from .timing import Run

CONTROL_PLANES = 3
FLAGS = ["--yes", "--skip-preview", "--parallel=100"]
ON_A_CONTROL_PLANE = {"nodeSelector": {"node-role.kubernetes.io/control-plane": "true"}}
NEXT_VERSION = "v1.36.7+k3s1"
DAY_TWO_TARGET = 1.25

table = Table()


def timed(cluster, measure, least, target, *flags, command="up", **settings):
    """Runs Pulumi after an edit, and prints its critical path. With BENCH_LOG=FILE, that file gets all its lines."""
    cluster.edit(**settings)
    run = Run(cluster, command, *FLAGS, *flags)
    print()
    table.add_ratio(measure, run.seconds, least, target)
    for step, start, end in [*run.critical_path(), *run.slow_deletions()]:
        print(f"  {step:<66}{start:6.1f} to {end:6.1f}", flush=True)
    with Path(os.environ.get("BENCH_LOG", os.devnull)).open("a") as log:
        print(measure, run.output, sep="\n", file=log)
    return run


@contextlib.contextmanager
def built(pool, workers, target, *, max_unavailable=1, **env):
    """With a token of its own for the CCM and another for us, so that Pulumi's requests can be counted."""
    name = f"bench{workers}{'b' * len(env)}"
    client.fault("ssh-refused", name, seconds=DELAYS["create_server"] + DELAYS["boot"])
    pools = {pool: {"count": workers, "maxUnavailable": max_unavailable}}
    settings = {"controlPlane": {"count": CONTROL_PLANES}, "nodePools": pools, "api": {"loadBalancer": True}}
    cluster = Cluster.named(name, program=CHECKOUT / "__main__.py", **settings)
    cluster.edit(addons={"hcloudToken": cluster.project.new_token(), "ccm": {"values": ON_A_CONTROL_PLANE}})
    cluster.env |= {"HCLOUD_TOKEN": cluster.project.new_token(), **env}
    with LightWorkers(cluster.project).running() as cluster.light:
        measure = " ".join([f"up of {CONTROL_PLANES} and {workers}", *env])
        cluster.first_up = timed(cluster, measure, floor.creation(CONTROL_PLANES), target)
        yield cluster
    for server in cluster.project.all("servers"):
        cluster.project.call("DELETE", f"servers/{server['id']}", wait=False)


def previews(stack):
    """Returns the median of the seconds of five, and the last one's memory."""
    runs = [Run(stack, "preview", "--expect-no-changes", "--parallel=100") for _ in range(5)]
    return statistics.median(run.seconds for run in runs), runs[-1].megabytes


def kilobytes_of_state(cluster):
    return len(cluster.pulumi("stack", "export")) / 1000


def connections(cluster):
    count = "journalctl --unit ssh | grep -c 'Accepted publickey'"
    return {name: int(cluster.on(name, count)) for name in sorted(cluster.servers()) if "-full-" in name}


def compare_previews(cluster):
    env = {"HCLOUD_TOKEN": client.new_project(), "BARE_KUBECONFIG": cluster.outputs()["kubeconfig"]}
    bare = Stack.of_checkout("bare", like="dev", program=Path(__file__).with_name("bare.py"), **env)
    bare.up("--skip-preview")
    table.add_ratio("preview with no change, over a bare program", previews(cluster)[0], previews(bare)[0], 1.5)


def add_a_worker(cluster):
    servers, state, before = sorted(cluster.servers()), kilobytes_of_state(cluster), connections(cluster)
    running = cluster.k3s_processes(*servers)
    timed(cluster, "Adding a worker", floor.new_worker(), DAY_TWO_TARGET, nodePools={"full": {"count": 4}})
    after, still_running = connections(cluster), cluster.k3s_processes(*servers)
    table.add("  its connections to other workers", sum(after[name] - before[name] for name in before), 0)
    table.add("  its restarts of k3s", sum(was != now for was, now in zip(running, still_running, strict=True)), 0)
    table.add("  its growth of pulumi stack export", kilobytes_of_state(cluster) - state, 25, "KB")


def small():
    with built("full", 3, 1.15) as cluster:

        def change(measure, least, *flags, **settings):
            timed(cluster, measure, least, DAY_TWO_TARGET, *flags, **settings)

        table.add("  its SSH connections to a worker", max(connections(cluster).values()), 2)
        compare_previews(cluster)
        change("Upgrading 3 and 3", floor.upgrade(CONTROL_PLANES, 3, 1), k3sVersion=NEXT_VERSION)
        values = {"additionalArguments": ["--log.level=WARN"]}
        change("Changing a value of Traefik's", floor.new_traefik_pods(3), addons={"traefik": {"values": values}})
        nodes = cluster.outputs()["nodes"]
        change("Replacing a worker", floor.replaced_worker(), "--replace", nodes["full-1"]["urn"])
        change(
            "Replacing a control plane", floor.replaced_control_plane(), "--replace", nodes["control-plane-1"]["urn"]
        )
        add_a_worker(cluster)
        change("A destroy", floor.destruction(), command="destroy")


def status_with_a_dead_node(cluster):
    """The node is frozen, which takes longer to find out than one that Hetzner shows as off."""
    dead = cluster.name_of("light-7")
    cluster.light.frozen.add(dead)
    eventually(lambda: not is_ready(cluster.get("node", dead)), seconds=90)
    command, start = ["kube-hetzner", "-C", cluster.folder, "-s", cluster.name, "status"], time.monotonic()
    with subprocess.Popen(command, env=os.environ | cluster.env, stdout=subprocess.PIPE, text=True) as process:
        said, (*_, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    assert re.findall(r"Problem: (light-\d+) ", said) == ["light-7"], said
    table.add("status of 3 and 90 with a dead node", time.monotonic() - start, 10, "s")
    table.add("  the memory of its largest process", usage.ru_maxrss / 1024, 300, "MB")


def large():
    with built("light", 90, 1.3, max_unavailable=10) as cluster:
        table.add("  its requests to Hetzner", sum(client.request_counts(cluster.env["HCLOUD_TOKEN"]).values()), 1757)
        table.add("  the engine's memory", cluster.first_up.megabytes["engine"], 670, "MB")
        seconds, megabytes = previews(cluster)
        table.add("The program's memory in a preview of 3 and 90", megabytes["program"], 300, "MB", f"{seconds:.1f} s")
        least = floor.upgrade(CONTROL_PLANES, 90, 10)
        timed(cluster, "Upgrading 3 and 90, 10 workers at a time", least, DAY_TWO_TARGET, k3sVersion=NEXT_VERSION)
        assert set(cluster.versions().values()) == {NEXT_VERSION}
        status_with_a_dead_node(cluster)


def pools():
    many = {f"pool{number}": {"count": 3} for number in range(30)}
    cluster = Cluster.named("pools", program=CHECKOUT / "__main__.py", controlPlane={"count": 3}, nodePools=many)
    run = Run(cluster, "preview", "--parallel=100")
    measure = "The engine's memory in a first preview of 30 pools of 3"
    table.add(measure, run.megabytes["engine"], 1200, "MB", f"{run.seconds:.1f} s")


def volumes():
    backups.measure(table)


def failures():
    healing.measure(table)


def unsaved():
    """Shows what the state's backend costs. Never do this for real: a killed `up` would lose all that it made."""
    with built("light", 90, 1.3, PULUMI_SKIP_CHECKPOINTS="true"):
        pass


if __name__ == "__main__":
    print(f"Delays in seconds: {DELAYS}")
    parts = {part.__name__: part for part in (small, large, pools, volumes, failures, unsaved)}
    for name in sys.argv[1:] or ["small", "large", "pools", "volumes", "failures"]:
        client.slow_down(DELAYS)
        parts[name]()
    print(f"\n{table}")
