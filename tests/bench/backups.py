"""The time and the memory that a backup and a restore take, for two sizes of data that cannot be compressed."""

import time

from tests.e2e import stateful
from tests.e2e.cluster import Cluster
from tests.e2e.command import kube_hetzner
from tests.lab import client, mirror, s3

from .timing import peak_memory

SIZES_MB = (100, 1000)
PROCESSES = {
    "the copying pod": ["/velero\0pod-volume"],
    "Velero's server": ["/velero\0server"],
    "the command": ["kube-hetzner\0volumes"],
}
MOST_MEGABYTES = {"the copying pod": 1000, "Velero's server": 300, "the command": 300}


def measure(table):
    client.slow_down({})
    backups = {"s3": s3.new_bucket("bench"), "volumes": {"enabled": True}}
    cluster = Cluster.named("bench-backups", real_pods=True, backups=backups, addons=mirror.VELERO)
    cluster.change()
    seconds, memory = {}, {}
    for size in SIZES_MB:
        namespace = f"data-{size}"
        cluster.apply(*stateful.objects(namespace))
        data = stateful.write(cluster, namespace, size=size * 10**6)
        for work, arguments in {"Backup": "take", "Restore": f"restore {namespace} --yes"}.items():
            with peak_memory(PROCESSES) as memory[work, size]:
                start = time.monotonic()
                kube_hetzner(cluster, f"volumes {arguments}")
                seconds[work, size] = time.monotonic() - start
        assert stateful.read(cluster, namespace) == data
        cluster.run("kubectl", "delete", "namespace", namespace)

    small, large = SIZES_MB
    for work in ("Backup", "Restore"):
        table.add_ratio(
            f"{work} of {large} MB, over {small} MB", seconds[work, large], seconds[work, small], large / small
        )
        for name, most in MOST_MEGABYTES.items():
            detail = f"{memory[work, small][name]} MB for {small} MB"
            table.add(f"  the memory of {name}", memory[work, large][name], most, "MB", detail)
    for name in cluster.servers():
        cluster.project.delete(name)
