"""`addons.monitoring` with the real Prometheus and Alertmanager, and the alerts about a volume with real pods."""

import collections
import json
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests

from tests.lab import mirror
from tests.lab.waiting import eventually

from .. import stateful
from ..command import becomes_healthy
from ..receiver import Receiver

HOSTILE = "<!channel> `rm -rf` @everyone"
RULE = {"alert": "TillIsEmpty", "expr": "vector(1)", "labels": {"severity": "warning"}}
RULES = {"groups": [{"name": "shop", "rules": [RULE | {"annotations": {"description": f"{HOSTILE}\nA second line"}}]}]}


@pytest.fixture(scope="module")
def receiver():
    return Receiver()


@pytest.fixture(scope="module")
def cluster(new_cluster, receiver):
    cluster = new_cluster("graphs", real_pods=True, alerts=receiver.settings, addons=mirror.MONITORING)
    cluster.change(
        addons={"monitoring": {"enabled": True, "values": {"additionalPrometheusRulesMap": {"shop": RULES}}}}
    )
    return cluster


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_prometheus_has_a_volume_and_its_alerts_reach_the_webhook_as_one_line(cluster, receiver):
    becomes_healthy(cluster)
    assert [each["size"] for each in cluster.project.all("volumes")] == [20]
    assert receiver.awaits("TillIsEmpty")["text"] == f"Prometheus reports TillIsEmpty: {HOSTILE} A second line."
    assert len(receiver.alerts) == 1


def test_one_command_opens_grafana(cluster):
    port, env = free_port(), os.environ | cluster.env | {"PULUMI_STACK": cluster.name}
    command = ["kube-hetzner", "grafana", f"--port={port}"]
    with subprocess.Popen(command, cwd=cluster.folder, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert eventually(lambda: requests.get(f"http://127.0.0.1:{port}", timeout=5).text) == "Grafana\n"
            said = process.stderr.readline() + process.stderr.readline()
        finally:
            process.terminate()
    assert cluster.secret("kube-prometheus-stack-grafana", "monitoring")["admin-password"] in said


def test_of_a_registry_that_the_api_server_and_the_kubelet_share_no_series_is_stored_twice(cluster, tmp_path):
    """The lab's two programs have a registry each, so this serves both as one, as k3s does."""
    paths = ["/metrics", f"/api/v1/nodes/{cluster.name_of('control-plane-0')}/proxy/metrics"]
    lines = [line for path in paths for line in cluster.kubectl("get", "--raw", path).splitlines()]
    samples = {line.rpartition(" ")[0]: line for line in lines if not line.startswith("#")}

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write("".join(f"{line}\n" for line in samples.values()).encode())

    server, port = ThreadingHTTPServer(("127.0.0.1", 0), Registry), free_port()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    values = json.loads(cluster.run("helm", "get", "values", "-n", "monitoring", "kube-prometheus-stack", "-o", "json"))
    jobs = [
        {"job_name": job, "static_configs": [{"targets": [f"127.0.0.1:{server.server_port}"]}]}
        | {"metric_relabel_configs": values[part]["serviceMonitor"]["metricRelabelings"]}
        for job, part in {"apiserver": "kubeApiServer", "kubelet": "kubelet"}.items()
    ]
    config = json.dumps({"global": {"scrape_interval": "5s"}, "scrape_configs": jobs})
    (tmp_path / "config").write_text(config.replace("sourceLabels", "source_labels"))
    command = ["prometheus", "--config.file=config", "--storage.tsdb.path=db", f"--web.listen-address=127.0.0.1:{port}"]

    def query(expression):
        reply = requests.get(f"http://127.0.0.1:{port}/api/v1/query", {"query": expression}, timeout=20)
        return [each["metric"] for each in reply.json()["data"]["result"]]

    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as prometheus:
        try:
            eventually(lambda: len(query("up == 1")) == 2)
            stored = query('count by (__name__, job) ({__name__!~"up|scrape_.*", job!=""})')
        finally:
            prometheus.terminate()
    assert [name for name, count in collections.Counter(each["__name__"] for each in stored).items() if count > 1] == []
    jobs_of = {each["__name__"]: each["job"] for each in stored}
    assert jobs_of["apiserver_request_total"] == jobs_of["apiserver_request_sli_duration_seconds_bucket"] == "apiserver"
    assert jobs_of["kubelet_running_pods"] == jobs_of["workqueue_adds_total"] == "kubelet"
    assert "etcd_request_duration_seconds_bucket" not in jobs_of


def test_a_volume_on_a_worker_that_is_nearly_full_raises_an_alert(cluster, receiver):
    cluster.change(nodePools={"web": {}}, addons={"monitoring": {"enabled": False}})
    cluster.apply(*stateful.objects("shop"))
    stateful.run(cluster, "shop", "fallocate -l 9000M /data/ballast")
    receiver.awaits("shop/data-ledger-0 is 9", seconds=360)
    assert sorted(each["size"] for each in cluster.project.all("volumes")) == [10, 20]
