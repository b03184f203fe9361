"""How long each failure of a node lasts under healing, and the memory of the services that watch the cluster."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.e2e import stateful
from tests.e2e.cluster import Cluster
from tests.e2e.healing import LOOK_UP, is_back, key_of
from tests.e2e.receiver import Receiver
from tests.lab import client, web_app
from tests.lab.waiting import eventually

from .timing import peak_memory

SHOP, VICTIM, OTHER = "shop", "web-0", "web-1"
PROCESSES = {name: [f"kube_hetzner.watch\0{name}"] for name in ("healing", "alerts")}
ON_THE_CONTROL_PLANE = {"nodeSelector": {"kube-hetzner/pool": "control-plane"}, "tolerations": [{"operator": "Exists"}]}


class Failures:
    def __init__(self, table):
        self._table, self._receiver = table, Receiver()
        settings = {"nodePools": {"web": {"count": 2}}, "ingress": {"floatingIp": True}, "healing": {"enabled": True}}
        self.cluster = Cluster.named("bench-healing", real_pods=True, alerts=self._receiver.settings, **settings)
        self.cluster.change()
        self.cluster.apply(*stateful.objects(SHOP))
        self._data = stateful.write(self.cluster, SHOP)
        [self._page] = self.cluster.deploy("page", **ON_THE_CONTROL_PLANE)

    def time(self, failure, cause, target, key=VICTIM):
        """Of a node that has the StatefulSet's pod, a pod of CoreDNS and the Floating IP."""
        cluster, address = self.cluster, self.cluster.outputs()["ingress_ip"]
        self._load(key)
        self._receiver.awaits_checks(1)  # The failure comes just after a check, so the alert takes longest.
        self._receiver.alerts.clear()
        cause(key)
        self._add(
            (f"{failure}: its StatefulSet runs elsewhere", lambda: self._data_is_on_another_than(key), target),
            ("  another node serves its Floating IP", lambda: web_app.visit(address), 60),
            ("  names resolve", lambda: cluster.in_pod(self._page, f"{' && '.join([LOOK_UP] * 20)} && echo yes"), 60),
            ("  the alert arrives", lambda: self._receiver.about(key), 120),
        )

    def time_a_relapse(self):
        self.cluster.project.freeze(VICTIM)
        self._add(("A third hang: the alert gives `replace`", lambda: self._receiver.about("Healing has stopped"), 480))

    def _add(self, *measures):
        start = time.monotonic()

        def seconds_until(condition):
            eventually(condition, 900)
            return time.monotonic() - start

        with ThreadPoolExecutor() as pool:
            times = [pool.submit(seconds_until, condition) for _, condition, _ in measures]
        for (name, _, target), seconds in zip(measures, times, strict=True):
            self._table.add(name, seconds.result(), target, "s")

    def _data_is_on_another_than(self, key):
        name = self.cluster.get("pod", "ledger-0", f"--namespace={SHOP}")["spec"].get("nodeName")
        return key_of(self.cluster, name) not in (key, None) and stateful.read(self.cluster, SHOP) == self._data

    def _load(self, key):
        cluster, other = self.cluster, {VICTIM: OTHER, OTHER: VICTIM}[key]
        eventually(lambda: is_back(cluster, key) and is_back(cluster, other), 600)
        name = cluster.name_of(other)
        cluster.run("kubectl", "drain", name, "--ignore-daemonsets", "--delete-emptydir-data")
        eventually(lambda: self._data_is_on_another_than(other), 180)
        cluster.run("kubectl", "rollout", "status", "--namespace=kube-system", "deployment/coredns")
        cluster.kubectl("uncordon", name)
        [address] = cluster.project.all("floating_ips")
        if address["server"] != (server := cluster.project.server(key)["id"]):
            cluster.project.call("POST", f"floating_ips/{address['id']}/actions/assign", server=server)
        eventually(lambda: web_app.visit(address["ip"]), 120)


def measure(table):
    client.slow_down({})
    failures = Failures(table)
    project = failures.cluster.project
    with peak_memory(PROCESSES) as megabytes:
        failures.time("A server is off", lambda key: project.power(key, "poweroff"), 180)
        project.power(VICTIM, "poweron")
        failures.time("A server is frozen", project.freeze, 480)
        failures.time("A server is cut off", project.cut_off, 480)
        eventually(lambda: is_back(failures.cluster, VICTIM), 600)
        failures.time_a_relapse()
        project.power(VICTIM, "reset")
        failures.time("A server is deleted", project.delete, 180, OTHER)
    table.add("The memory of healing", megabytes["healing"], 50, "MB", f"{megabytes['alerts']} MB for the alerts")
    for name in failures.cluster.servers():
        project.delete(name)
