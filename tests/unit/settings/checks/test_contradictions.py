"""Settings that contradict each other or are only half given, and their neighbours that work."""

import pulumi
import pytest

from kube_hetzner.settings.checks import check_cluster
from kube_hetzner.settings.checks.hosts import check_hosts
from kube_hetzner.settings.model import BootstrapSettings, Settings
from kube_hetzner.settings.pools import plan_pools
from tests.unit.graph import run
from tests.unit.settings.test_refusals import (
    BUCKET,
    CHART,
    CILIUM,
    PRIVATE_KEY,
    PRIVATE_SSH,
    PUBLIC_KEY,
    ZONE,
    csi,
    manifest,
    metal,
    ports,
)


def options(**given):
    return {"k3s_config": {name.replace("_", "-"): value for name, value in given.items()}}


def pod_ranges(cidr, *flags, workers=2):
    nodes = {"network": {"pod_cidr": cidr}, "node_pools": {"a": {"count": workers}}}
    return nodes | options(kube_controller_manager_arg=list(flags))


def registry(**parts):
    return {"registries": {"configs": {"a.test": parts}}}


def files(*paths):
    return {"node_setup": {"files": {path: {"content": ""} for path in paths}}}


def rule(port, sources="0.0.0.0/0", **firewall):
    return {"firewall": {"extra_rules": {"port": port, "sources": sources}, **firewall}}


def addon(name, **settings):
    return {"addons": {name: settings}}


def blocked(*ranges):
    return {"network": {"blocked_for_pods": list(ranges)}}


AUTH, TLS = "registries.configs.a.test.auth", "registries.configs.a.test.tls"
MASK, RULE = "k3s_config.kube-controller-manager-arg", "firewall.extra_rules[0]"
WITH_BUCKET = {"backups": {"s3": BUCKET}}
ISSUER = manifest("{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: letsencrypt}}")
TOKEN_SECRET = manifest("{apiVersion: v1, kind: Secret, metadata: {name: hcloud, namespace: kube-system}}")
CLOSED = "node-role.kubernetes.io/control-plane=true:NoSchedule"
NAMED_API = {"api": {"hostname": "k8s.example.com"}, "firewall": {"api_sources": "10.0.0.0/16"}}

REFUSED = [
    (pod_ranges("10.42.0.0/22", "node-cidr-mask-size=22"), "network.pod_cidr", "each of 3 nodes takes a /22"),
    (pod_ranges("10.42.0.0/16", "--node-cidr-mask-size-ipv4=15"), "network.pod_cidr", "raise node-cidr-mask-size-ipv4"),
    (pod_ranges("100.64.0.0/10", "node-cidr-mask-size=27"), "network.pod_cidr", "Use /11 or smaller"),
    (pod_ranges("10.42.0.0/16", "node-cidr-mask-size=/24"), MASK, "a prefix length"),
    (pod_ranges("10.42.0.0/16", "node-cidr-mask-size=32"), MASK, "a prefix length"),
    (pod_ranges("10.42.0.0/16", "node-cidr-mask-size=23", "node-cidr-mask-size-ipv4=23"), MASK, "Keep one"),
    ({"network": {"service_cidr": "169.254.0.0/16"}}, "network.service_cidr", "link-local"),
    (blocked("192.0.2.1", "10.0.0.0/8"), "network.blocked_for_pods[1]", "overlaps network.pod_cidr"),
    (blocked("10.43.0.10"), "network.blocked_for_pods[0]", "overlaps network.service_cidr"),
    (registry(auth={"username": "me"}), f"{AUTH}.password", "required beside username"),
    (registry(auth={"username": "me", "password": ""}), f"{AUTH}.password", "required beside username"),
    (registry(auth={"password": "a"}), f"{AUTH}.username", "required beside password"),
    (registry(auth={"username": "me", "password": "a", "auth": "YTpi"}), f"{AUTH}.auth", "Keep either"),
    (registry(tls={"cert_file": "/a"}), f"{TLS}.key_file", "required beside cert_file"),
    (registry(tls={"key_file": "/a"}), f"{TLS}.cert_file", "required beside key_file"),
    (registry() | options(private_registry="/a"), "k3s_config.private-registry", "the setting registries"),
    (
        {"registries": {"embedded_mirror": True}} | options(embedded_registry=False),
        "k3s_config.embedded-registry",
        "contradicts registries.embedded_mirror",
    ),
    (WITH_BUCKET | options(etcd_s3=False), "k3s_config.etcd-s3", "contradicts backups.s3"),
    (WITH_BUCKET | options(etcd_s3_bucket="other"), "k3s_config.etcd-s3-bucket", "contradicts backups.s3.bucket"),
    (
        {"backups": {"retention": 9}, "control_plane": options(etcd_snapshot_retention=3)},
        "control_plane.k3s_config.etcd-snapshot-retention",
        "contradicts backups.retention",
    ),
    (
        {"backups": {"schedule": "@daily"}} | options(etcd_snapshot_schedule_cron="@hourly"),
        "k3s_config.etcd-snapshot-schedule-cron",
        "contradicts backups.schedule",
    ),
    (
        {"backups": {"enabled": False}} | options(etcd_disable_snapshots=False),
        "k3s_config.etcd-disable-snapshots",
        "contradicts backups.enabled",
    ),
    (options(etcd_s3=True), "k3s_config.etcd-s3", "set backups.s3"),
    (
        options(kube_apiserver_arg="oidc-issuer-url=https://a.test"),
        "k3s_config.kube-apiserver-arg",
        "no oidc-client-id",
    ),
    (options(kubelet_arg="cluster-domain=a.test"), "k3s_config.kubelet-arg", "set only network.cluster_domain"),
    (options(kubelet_arg="hostname-override=a"), "k3s_config.kubelet-arg", "Remove it"),
    (options(cluster_dns="10.43.0.1"), "k3s_config.cluster-dns", "no free address"),
    (options(disable_kube_proxy=True), "k3s_config.disable-kube-proxy", "no Service working"),
    (options(lb_server_port=7444), "k3s_config.lb-server-port", "is set by kube-hetzner"),
    (options(supervisor_port=9345), "k3s_config.supervisor-port", "is set by kube-hetzner"),
    (CILIUM | options(apiserver_port=7444), "k3s_config.apiserver-port", "where Cilium looks"),
    (CILIUM | options(disable_apiserver_lb=True), "k3s_config.disable-apiserver-lb", "where Cilium looks"),
    (files("/etc/rancher/k3s/config.yaml"), "node_setup.files./etc/rancher/k3s/config.yaml", "in k3s_config"),
    (
        registry() | files("/etc/rancher/k3s/registries.yaml"),
        "node_setup.files./etc/rancher/k3s/registries.yaml",
        "the setting registries",
    ),
    (files("/a", "/a/b/c"), "node_setup.files./a", "a folder of /a/b/c"),
    (files("/a/b") | {"control_plane": files("/a")}, "control_plane.node_setup.files./a", "a folder of /a/b"),
    (files("/a") | {"control_plane": files("/a/b")}, "node_setup.files./a", "a folder of /a/b"),
    ({"control_plane": {"schedulable": True, "taints": CLOSED}}, "control_plane.schedulable", "Keep one"),
    (metal(host={"private_key": None, "passphrase": "a"}), "node_pools.big.hosts.a.private_key", "beside passphrase"),
    ({"firewall": {"ssh_sources": "10.0.0.0/16"}}, "firewall.ssh_sources", "set network.private_ssh and api.private"),
    ({"firewall": {"ssh_sources": ["100.64.0.7", "2001:db8::1"]}}, "firewall.ssh_sources", "no public IPv4"),
    ({"firewall": {"api_sources": "192.168.1.0/24"}}, "firewall.api_sources", "set api.private"),
    (NAMED_API | {"dns": ZONE}, "firewall.api_sources", "no public IPv4"),
    (rule("1-65535", ssh_sources="192.0.2.1"), RULE, "undoes firewall.ssh_sources"),
    (rule("1024-65535", api_sources="192.0.2.1"), RULE, "undoes firewall.api_sources"),
    (rule(22) | PRIVATE_SSH, RULE, "undoes network.private_ssh"),
    (rule(6443) | PRIVATE_SSH, RULE, "undoes api.private"),
    ({"api": {"load_balancer_type": "lb21"}}, "api.load_balancer_type", "Set api.load_balancer to true"),
    ({"ingress": {"load_balancer_type": "lb21"}}, "ingress.load_balancer_type", "Set ingress.load_balancer to true"),
    (ports(extra_ports={"a": {"port": 9808}}), "ingress.extra_ports.a.port", "the CSI driver's health check"),
    (ports(target_ports={"http": 9189}), "ingress.target_ports.http", "the CSI driver's metrics"),
    (ports(extra_ports={"a": {"port": 6444}}), "ingress.extra_ports.a.port", "proxy to the API"),
    (CILIUM | ports(extra_ports={"a": {"port": 4240}}), "ingress.extra_ports.a.port", "Cilium's health check"),
    (
        ports(extra_ports={"a": {"port": 5001}}) | {"registries": {"embedded_mirror": True}},
        "ingress.extra_ports.a.port",
        "embedded registry mirror",
    ),
    (
        metal(host={"port": 2222}, **ports(extra_ports={"git": {"port": 2222}})),
        "ingress.extra_ports.git.port",
        "SSH on a",
    ),
    (
        csi(reclaim_policy="Retain", values={"storageClasses": [{"name": "hcloud-volumes"}]}),
        "addons.csi.reclaim_policy",
        "volumes would be deleted",
    ),
    (addon("cert_manager", enabled=True, acme_staging=True), "addons.cert_manager.acme_staging", "acme_email"),
    (addon("kured", days="sat"), "addons.kured.enabled", "Set it to true"),
    (
        addon("kured", enabled=True, start_time="2:00", end_time="02:00"),
        "addons.kured.end_time",
        "no node would reboot",
    ),
    (addon("kured", enabled=True, end_time="00:00"), "addons.kured.end_time", "no node would reboot"),
    ({"charts": {"a": CHART | {"repository": "https://other.test"}}}, "charts.a.repository", "is not used"),
    ({"charts": {"traefik": CHART}}, "charts.traefik", "addons.traefik installs"),
    (TOKEN_SECRET, "manifests.m", "addons.hcloud_token"),
    (ISSUER | addon("cert_manager", enabled=True, acme_email="a@example.com"), "manifests.m", "Rename it"),
]

ACCEPTED = {
    "small ranges for many nodes": pod_ranges("10.42.0.0/24", "node-cidr-mask-size=26", workers=3),
    "a blocked range beside the cluster's": blocked("169.254.0.0/16", "10.44.0.0/16"),
    "a whole login and certificate": registry(
        auth={"username": "me", "password": "a"}, tls={"cert_file": "/a", "key_file": "/b"}
    ),
    "an option that repeats its setting": WITH_BUCKET | options(etcd_s3="true", etcd_s3_bucket="b"),
    "an option whose setting is not given": WITH_BUCKET | options(etcd_s3_region="a", etcd_snapshot_retention=7),
    "a bucket that a Secret describes": options(etcd_s3=True, etcd_s3_config_secret="a"),
    "OIDC in two layers": options(kube_apiserver_arg="oidc-issuer-url=https://a.test")
    | {"control_plane": options(kube_apiserver_arg="oidc-client-id=a")},
    "a pod network of the user's own": options(disable_kube_proxy=True, flannel_backend="none"),
    "a proxy of the user's own": options(disable_kube_proxy=True) | files("/var/lib/rancher/k3s/server/manifests/a"),
    "CoreDNS in a list with commas": options(disable="metrics-server, coredns", cluster_dns="169.254.20.10"),
    "registries.yaml in place of the setting": files("/etc/rancher/k3s/registries.yaml"),
    "a drop-in for k3s": files("/etc/rancher/k3s/config.yaml.d/90-mine.yaml"),
    "a file in one pool and a folder in another": {"control_plane": files("/a"), "node_pools": {"a": files("/a/b")}},
    "a schedulable control plane with a taint of its own": {
        "control_plane": {"schedulable": True, "taints": "CriticalAddonsOnly:NoSchedule"}
    },
    "a private source beside a public one": {"firewall": {"ssh_sources": ["10.0.0.0/8", "192.0.2.1"]}},
    "private sources for a private API": {"firewall": {"api_sources": "10.0.0.0/8"}, "api": {"private": True}},
    "private sources for a name that the user points": NAMED_API,
    "all ports for everyone, with no limit": rule("1-65535"),
    "SSH for one more address": rule(22, "192.0.2.9") | PRIVATE_SSH,
    "a type for a load balancer that is turned off": {"api": {"load_balancer": False, "load_balancer_type": "lb21"}},
    "a window for a kured that is turned off": addon("kured", enabled=False, days="sat"),
    "a window over midnight": addon("kured", enabled=True, start_time="22:00", end_time="00:00"),
    "a chart's address in its repository": {"charts": {"a": CHART | {"repository": "oci://charts.test"}}},
    "a chart in place of its add-on": {"charts": {"traefik": CHART}} | addon("traefik", enabled=False),
    "an issuer in place of ours": ISSUER | addon("cert_manager", enabled=True),
}


def problems_of(settings):
    reading = Settings.read(settings)
    return list(check_cluster("c", reading, plan_pools(reading.settings)))


@pytest.mark.parametrize(("settings", "path", "fix"), REFUSED, ids=[row[1][-40:] for row in REFUSED])
def test_is_refused_with_path_and_fix(settings, path, fix):
    [problem] = problems_of(settings)
    assert problem.path == path
    assert fix in problem.message


@pytest.mark.parametrize("settings", ACCEPTED.values(), ids=ACCEPTED)
def test_is_accepted(settings):
    assert problems_of(settings) == []


def test_what_an_output_may_hold_is_not_missed():
    def program():
        hidden = pulumi.Output.secret("10.0.0.0/8")
        settings = registry(auth={"username": "me", "password": hidden}) | WITH_BUCKET
        settings |= options(kube_apiserver_arg=["oidc-issuer-url=https://a.test", hidden], etcd_s3_bucket=hidden)
        return problems_of(settings | {"firewall": {"ssh_sources": ["10.0.0.0/16", hidden]}})

    assert run(program).result == []


def host(number, **more):
    login = {"address": f"192.0.2.{number}", "host_key": PUBLIC_KEY, "private_key": PRIVATE_KEY}
    return login | {"private_address": f"10.0.0.{number}"} | more


@pytest.mark.parametrize(
    ("settings", "paths"),
    [
        ({"workers": {"b": host(3, address="192.0.2.2")}}, ["workers.b.address"]),
        ({"workers": {"b": host(3, address="192.0.2.2", port=2222)}}, []),
        ({"workers": {"b": host(3, private_key=None, passphrase="a")}}, ["workers.b.private_key"]),
        (registry(auth={"username": "me"}), [f"{AUTH}.password"]),
        (options(kube_controller_manager_arg="node-cidr-mask-size=15"), ["network.pod_cidr"]),
        (WITH_BUCKET | options(etcd_s3=False), ["k3s_config.etcd-s3"]),
        (files("/etc/rancher/k3s/token"), ["node_setup.files./etc/rancher/k3s/token"]),
    ],
)
def test_on_the_users_own_machines(settings, paths):
    parsed = BootstrapSettings.parse({"control_planes": {"a": host(2)}} | settings)
    assert [problem.path for problem in check_hosts(parsed, has_ssh_agent=True)] == paths
