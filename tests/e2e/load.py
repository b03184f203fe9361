"""Clients that never retry. Each request has a connection of its own, and every failure counts."""

import contextlib
import http.client
import itertools
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests

from kube_hetzner.k3s.probe import as_administrator
from tests.lab import web_app
from tests.lab.waiting import eventually

PER_SECOND = 20
SLOW_SECONDS = 5  # One request in each second takes this long.
TIMEOUT_SECONDS = 15
SECONDS_TO_BE_CHECKED = 10  # After this long, the load balancer has noticed a target that serves again.


@dataclass
class Tally:
    sent: int = 0
    failures: list[str] = field(default_factory=list)


@contextlib.contextmanager
def counting(request, per_second=PER_SECOND):
    """Calls `request` with a running number. It goes on for a moment after the block, for what that has set off."""
    tally, done = Tally(), threading.Event()

    def attempt(number):
        began = time.strftime("%X")
        try:
            request(number)
        except (OSError, http.client.HTTPException, AssertionError) as error:
            tally.failures.append(f"{began}: {error!r}"[:200])

    def send():
        start = time.monotonic()
        for number in itertools.count():
            if done.wait(start + number / per_second - time.monotonic()):
                return
            tally.sent += 1
            threads.submit(attempt, number)

    with ThreadPoolExecutor(per_second * TIMEOUT_SECONDS) as threads:
        sender = threads.submit(send)
        try:
            yield tally
            time.sleep(2)
        finally:
            done.set()
            sender.result()
    logging.warning("%d of %d requests failed", len(tally.failures), tally.sent)


@contextlib.contextmanager
def none_fails(request, per_second=PER_SECOND):
    with counting(request, per_second) as tally:
        yield
    assert tally.sent > per_second
    assert not tally.failures, "\n".join([f"{len(tally.failures)} of {tally.sent} failed:", *tally.failures[:40]])


def _get(connection, path):
    with contextlib.closing(connection):
        connection.request("GET", path)
        reply = connection.getresponse()
        body = reply.read().decode()
        assert reply.status == 200, f"{reply.status} {body}"
        return body


def page_of(cluster):
    address = cluster.outputs()["ingress_ip"]

    def request(number):
        path = f"/?{SLOW_SECONDS}" if number % PER_SECOND == 0 else "/"
        assert "Hello" in _get(http.client.HTTPConnection(address, timeout=TIMEOUT_SECONDS), path)

    return request


def api_of(cluster):
    outputs = cluster.outputs()
    files = {"ca.crt": "cluster_ca_certificate", "admin.crt": "client_certificate", "admin.key": "client_key"}
    context = as_administrator({file: outputs[name] for file, name in files.items()})

    def request(_):
        connection = http.client.HTTPSConnection(outputs["api_ip"], 6443, timeout=TIMEOUT_SECONDS, context=context)
        _get(connection, "/api/v1/namespaces/default")

    return request


def deploy_shop(cluster, **pod):
    """An app that does its own part: it has two pods, keeps one through a drain, and finishes its requests."""
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    spread["labelSelector"] = {"matchLabels": {"app": "shop"}}
    cluster.deploy("shop", replicas=2, lingers=2 * SLOW_SECONDS, topologySpreadConstraints=[spread], **pod)
    cluster.kubectl("create", "poddisruptionbudget", "shop", "--selector=app=shop", "--min-available=1")
    # Kubernetes replaces all pods at once that have not been ready for minReadySeconds, as in a cluster of that age.
    cluster.run("kubectl", "rollout", "status", "--namespace=traefik", "daemonset/traefik", "--timeout=300s")
    eventually(lambda: all(web_app.visit(cluster.outputs()["ingress_ip"]) for _ in range(10)))


def await_watches(cluster):
    """Waits until every Traefik hears of changes again, after the only API server has restarted.

    A new route leads to a closed port of the shop's pods. Only a Traefik that has seen its endpoints answers 502.
    """
    service, ingress = web_app.service("closed"), web_app.ingress("closed")
    service["spec"] = {"selector": {"app": "shop"}, "ports": [{"port": 80, "targetPort": 1}]}
    ingress["spec"]["rules"][0]["host"] = "closed.test"
    address = cluster.outputs()["ingress_ip"]
    cluster.apply(service, ingress)

    def is_known():
        return requests.get(f"http://{address}", headers={"Host": "closed.test"}, timeout=5).status_code == 502

    eventually(lambda: all(is_known() for _ in range(20)), seconds=150)
    cluster.kubectl("delete", "service,ingress", "closed")
