import json

import pytest

from kube_hetzner import K3sCluster
from kube_hetzner.settings.model import Settings
from tests.unit.graph import build, run

CLEAN = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
OBJECT = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}


def objects_in(text):
    return Settings.parse({"manifests": {"m": text}}).manifests["m"].objects


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        f"---\n# A comment.\n---\n{CLEAN}...\n---\n",
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [OBJECT]}),
    ],
)
def test_a_manifest_as_people_save_it(text):
    assert objects_in(text) == [OBJECT]


def test_values_are_read_as_kubectl_reads_them():
    [thing] = objects_in(CLEAN + "data: {day: 2026-01-31, time: 12:30, sign: =, mode: 0644, on_: yes, 80: 1.5}")
    assert thing["data"] == {"day": "2026-01-31", "time": "12:30", "sign": "=", "mode": 420, "on_": True, "80": 1.5}


def test_objects_wait_for_the_charts_and_for_their_namespace_and_a_secret_stays_one():
    text = "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: n1}, stringData: {a: b}}\n---\n"
    text += "{apiVersion: v1, kind: Namespace, metadata: {name: n1}}"
    graph = build({"manifests": {"m": text}, "charts": {"x": {"chart": "oci://charts.test/x", "version": "1.0.0"}}})
    secret = graph["Secret", "c-manifest/n1/s"]
    assert {"c-chart-x", "c-manifest/n1"} <= graph.waits_for(secret)
    assert secret.is_secret("stringData")


@pytest.mark.parametrize("key", ["manifests", "manifest"])
def test_a_programs_own_key_of_that_name_stays_its_own(key):
    graph = run(K3sCluster.from_config, project="shop", config={f"shop:{key}": "./k8s"})
    assert graph.of("Server")
