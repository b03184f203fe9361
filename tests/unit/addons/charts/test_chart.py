"""Every value that we set, against the real charts' own values and schemas."""

import functools

import jsonschema
import pytest
import yaml

from kube_hetzner.addons.backups.velero import VELERO
from kube_hetzner.addons.charts.autoscaler import AUTOSCALER
from kube_hetzner.addons.charts.ccm import CCM
from kube_hetzner.addons.charts.cert_manager import CERT_MANAGER
from kube_hetzner.addons.charts.cilium import CILIUM
from kube_hetzner.addons.charts.csi import CSI
from kube_hetzner.addons.charts.dns_webhook import DNS_WEBHOOK
from kube_hetzner.addons.charts.kured import KURED
from kube_hetzner.addons.charts.traefik import TRAEFIK
from kube_hetzner.addons.helm.chart import merge
from kube_hetzner.addons.monitoring.values import MONITORING
from tests import references
from tests.lab.places import LAB
from tests.unit.graph import build

CHARTS = {
    "ccm": CCM,
    "csi": CSI,
    "traefik": TRAEFIK,
    "cilium": CILIUM,
    "autoscaler": AUTOSCALER,
    "cert-manager": CERT_MANAGER,
    "kured": KURED,
    "dns-webhook": DNS_WEBHOOK,
    "velero": VELERO,
    "monitoring": MONITORING,
}
EVERYTHING_ON = {
    "control_plane": {"taints": "own:NoSchedule"},
    "ingress": {
        "load_balancer": True,
        "proxy_protocol": True,
        "extra_ports": {"git": {"port": 2222, "proxy_protocol": True}},
    },
    "node_pools": {"a": {"autoscale": {"min": 0, "max": 2}}, "b": {}},
    "dns": {"zone": "example.com", "names": ["example.com"]},
    "network": {"cni": "cilium", "encrypt": True},
    "hcloud_labels": {"team": "shop"},
    "backups": {
        "s3": {"endpoint": "s3.test", "bucket": "b", "access_key": "a", "secret_key": "s"},
        "volumes": {"enabled": True, "password": "p" * 16, "restore_from": {"folder": "volumes/old-1a2b3c4d"}},
    },
    "addons": {
        "csi": {"storage_classes": {"safe": {"encrypted": True, "default": True, "file_system": "xfs"}}},
        "traefik": {"redirect_to_https": True, "gateway_api": True, "nginx_compatibility": True},
        "cert_manager": {"enabled": True, "acme_email": "a@example.com", "dns01": True},
        "kured": {"enabled": True, "days": "sat"},
        "monitoring": {"enabled": True},
    },
}
# Maps whose keys the chart leaves to its user, though it has some by default.
OPEN_MAPS = {"env", "extraArgs"}
# The values leave these out. The schemas have them, or Kubernetes does.
ONLY_IN_THE_SCHEMA = {
    "ports.web.hostPort",
    "ports.websecure.asDefault",
    "ports.git",
    "gateway.listeners.https-example.com",
    "podAnnotations",
    "operator.tolerations[].effect",
    "controller.affinity.podAntiAffinity",
    "controller.updateStrategy.rollingUpdate",
    "controller.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution",
}

# These are values of the charts that kube-prometheus-stack includes, and its own values do not repeat them.
OF_INCLUDED_CHARTS = {
    "grafana.resources",
    "grafana.sidecar.resources",
    "kube-state-metrics.resources",
    "prometheus-node-exporter.resources",
    "prometheus-node-exporter.service.listenOnAllInterfaces",
    "prometheus-node-exporter.tolerations",
}


def unknown_paths(values, defaults, prefix=""):
    for key, value in values.items():
        if key not in defaults:
            yield prefix + key
        elif isinstance(value, dict) and defaults[key] and prefix + key not in OPEN_MAPS:
            yield from unknown_paths(value, defaults[key], f"{prefix}{key}.")
        elif isinstance(value, list) and defaults[key] and isinstance(defaults[key][0], dict):
            yield from (path for item in value for path in unknown_paths(item, defaults[key][0], f"{prefix}{key}[]."))


@functools.cache
def everything_on():
    return build(EVERYTHING_ON)


def without_nulls(value):
    """Helm drops them before it validates."""
    return {k: without_nulls(v) for k, v in value.items() if v is not None} if isinstance(value, dict) else value


@functools.cache
def with_a_vswitch():
    return build({"network": {"vswitch": {"id": 1, "vlan": 4000, "cidr": "10.0.1.0/24"}}})


@pytest.mark.parametrize(
    ("graph", "addon"),
    [*((everything_on, addon) for addon in CHARTS), (with_a_vswitch, "ccm"), (with_a_vswitch, "csi")],
)
def test_our_values_are_the_charts(graph, addon):
    defaults, schema = references.chart(CHARTS[addon])
    ours = graph()["Release", f"c-{addon}"].inputs["values"]
    assert set(unknown_paths(ours, defaults)) <= (ONLY_IN_THE_SCHEMA if schema else OF_INCLUDED_CHARTS)
    if schema:
        jsonschema.validate(without_nulls(merge(defaults, ours)), schema)


@pytest.mark.parametrize("addon", CHARTS)
def test_the_labs_charts_have_the_real_ones_defaults(addon):
    defaults, _ = references.chart(CHARTS[addon])
    stand_in = yaml.safe_load((LAB / "charts" / CHARTS[addon].chart / "values.yaml").read_text())
    stand_in.pop("storageClasses", None)  # A list, which would replace the real one.
    assert merge(defaults, stand_in) == defaults


def test_a_key_that_the_chart_has_dropped_is_noticed():
    defaults, _ = references.chart(TRAEFIK)
    assert list(unknown_paths({"service": {"type": "ClusterIP"}}, defaults)) == ["service.type"]


def test_cert_managers_older_switch_for_its_crds_is_not_doubled():
    graph = build({"addons": {"cert_manager": {"enabled": True, "values": {"installCRDs": True}}}})
    assert graph["Release", "c-cert-manager"].inputs["values"]["crds"] == {"enabled": False}


def test_users_values_merge_deeply_and_lists_whole():
    ours = {"a": {"b": 1, "c": [1]}, "d": {"e": 1}}
    assert merge(ours, {"a": {"c": [2], "f": 3}, "d": None}) == {"a": {"b": 1, "c": [2], "f": 3}, "d": None}


def test_an_oci_repository_goes_in_the_charts_name():
    release = build({"addons": {"traefik": {"repository": "oci://ghcr.io/traefik/helm/"}}})[
        "Release", "c-traefik"
    ].inputs
    assert release["chart"] == "oci://ghcr.io/traefik/helm/traefik"
    assert "repositoryOpts" not in release


def test_charts_whose_names_start_alike_share_no_resource():
    names = []
    charts = {name: {"chart": "oci://charts.test/x", "version": "1.0.0"} for name in ("x", "x-first", "x-edit")}
    build({"charts": charts}, before_registering=lambda _, request: names.append((request.type, request.name)))
    assert len(names) == len(set(names))
