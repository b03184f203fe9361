import functools
import json
import random
from contextlib import nullcontext

import pulumi
import pytest

from kube_hetzner import K3sCluster, SettingsError
from kube_hetzner.common import keys
from kube_hetzner.settings.checks import check_cluster
from kube_hetzner.settings.checks.setup import MAX_SETUP_BYTES
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.pools import plan_pools
from tests.unit.graph import build, run

PRIVATE_KEY = keys.new_ssh_key()
PUBLIC_KEY = keys.ssh_public_key(PRIVATE_KEY)
PUTTY_KEY = f"---- BEGIN SSH2 PUBLIC KEY ----\n{PUBLIC_KEY.split()[1]}\n---- END SSH2 PUBLIC KEY ----"
BALANCED = {"ingress": {"load_balancer": True}}
BALANCED_API = {"api": {"load_balancer": True}}

BUCKET = {"endpoint": "s3.test", "bucket": "b", "access_key": "a", "secret_key": "s"}
RESTORE = {"snapshot": "a", "k3s_token": "0" * 64}
RULE = {"port": 80, "sources": "0.0.0.0/0"}
CHART = {"chart": "oci://charts.test/a", "version": "1.0.0"}
TAINTED = {"control_plane": {"taints": "own:NoSchedule"}}
CILIUM = {"network": {"cni": "cilium"}}


def registry_auth(auth):
    return {"registries": {"configs": {"a": {"auth": {"auth": auth}}}}}


def sources(count):
    return [f"192.0.2.{number}" for number in range(count)]


def autoscaled(**pool):
    return {"node_pools": {"a": {"autoscale": {"min": 0, "max": 1}, **pool}}}


def ports(**ingress):
    return {"ingress": {"load_balancer": True, **ingress}}


def nested(depth, wrap):
    return functools.reduce(lambda inner, _: wrap(inner), range(depth), {})


def command(text):
    return {"node_setup": {"commands": text}}


def large_file(kib, workers):
    return {"node_setup": {"files": {"/a": {"content": "a" * 1024 * kib}}}, "node_pools": {"a": {"count": workers}}}


OTHER_SERVICES = {"network": {"service_cidr": "10.10.0.0/16"}}

ZONE = {"zone": "example.com"}
DNS_01 = {"addons": {"cert_manager": {"enabled": True, "acme_email": "a@example.com", "dns01": True}}}


def csi(**settings):
    return {"addons": {"csi": settings}}


def local(**settings):
    return {"addons": {"local_storage": {"enabled": True, **settings}}}


def manifest(text):
    return {"manifests": {"m": text}}


def metal(*, host=None, vswitch=None, network=None, pool=None, **settings):
    one = {"address": "192.0.2.7", "host_key": PUBLIC_KEY, "private_key": PRIVATE_KEY, "private_address": "10.0.1.2"}
    switch = {"id": 1, "vlan": 4000, "cidr": "10.0.1.0/24"} | (vswitch or {})
    pools = {"big": {"hosts": {"a": one | (host or {})}} | (pool or {})}
    return {"network": {"vswitch": switch} | (network or {}), "node_pools": pools, **settings}


HOST, CLASSES = "node_pools.big.hosts.a", "addons.csi.storage_classes"
A_HOST = metal()["node_pools"]["big"]["hosts"]["a"]
OBJECT = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
PRIVATE_SSH = {"network": {"private_ssh": True}, "api": {"private": True}}
ALIASES = "a: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


def volume_backups(s3=BUCKET, **volumes):
    return {"backups": {"s3": s3, "volumes": {"enabled": True} | volumes}}


REFUSALS = [
    (volume_backups(s3=None), "backups.s3", "is required by backups.volumes.enabled"),
    (volume_backups(s3=BUCKET | {"folder": "vol"}), "backups.s3.folder", "for its snapshots"),
    (volume_backups(enabled=None, keep_days=3), "backups.volumes.enabled", "no volume is backed up"),
    (volume_backups(keep_days=0), "backups.volumes.keep_days", "from 1 to 3650"),
    (volume_backups(schedule="daily"), "backups.volumes.schedule", "five cron fields"),
    (volume_backups(schedule="0 */24 * * *"), "backups.volumes.schedule", "leaves one hour. Write 0."),
    (volume_backups(schedule="0 3 1 * sun"), "backups.volumes.schedule", "Write * for one of them"),
    (volume_backups(password="static-passw0rd"), "backups.volumes.password", "16 to 512 characters"),
    (volume_backups(namespaces="a", exclude_namespaces="b"), "backups.volumes.exclude_namespaces", "Keep one"),
    (volume_backups(namespaces="velero"), "backups.volumes.namespaces", "holds the keys"),
    (volume_backups(restore_from={"folder": "s3://b/a"}), "backups.volumes.restore_from.folder", "Give the output"),
    (volume_backups(enabled=False, restore_from={"folder": "a"}), "backups.volumes.restore_from", "needs Velero"),
    (csi(encryption_passphrase=""), "addons.csi.encryption_passphrase", "would write plain volumes"),
    (csi(encryption_passphrase=" \n"), "addons.csi.encryption_passphrase", "would write plain volumes"),
    (csi(encryption_passphrase="two\nlines"), "addons.csi.encryption_passphrase", "one line"),
    (csi(encryption_passphrase=123), "addons.csi.encryption_passphrase", "in quotes"),
    (csi(storage_classes={"hcloud-volumes": {}}), f"{CLASSES}.hcloud-volumes", "another name"),
    (csi(storage_classes={"no": {}}), f"{CLASSES}.no", "usable name"),
    (csi(storage_classes={"10": {}}), f"{CLASSES}.10", "from a letter on"),
    (csi(storage_classes={"a": {"file_system": "ntfs"}}), f"{CLASSES}.a.file_system", "'ext4' or 'xfs'"),
    (csi(storage_classes={"a": {"default": True}, "b": {"default": True}}), f"{CLASSES}.a.default", "Keep one"),
    (csi(storage_classes={"a": {"default": True}}, default_storage_class=True), f"{CLASSES}.a.default", "Keep one"),
    (csi(storage_classes={"a": {}}, values={"storageClasses": []}), "addons.csi.values.storageClasses", "Keep one"),
    (
        {"addons": local(default_storage_class=True)["addons"] | {"csi": {"default_storage_class": True}}},
        "addons.csi.default_storage_class",
        "second default class",
    ),
    (local(enabled=False, default_storage_class=True), "addons.local_storage.default_storage_class", "enabled to true"),
    (local(disposable_claims="cache"), "addons.local_storage.disposable_claims[0]", "like shop/cache"),
    (local() | {"k3s_config": {"disable": "coredns,local-storage"}}, "k3s_config.disable", "Take it out"),
    ({"protect_at_hetzner": True}, "protect_at_hetzner", "needs protect"),
    ({"hcloud_labels": {"kube-hetzner/owner": "me"}}, "hcloud_labels.kube-hetzner/owner", "is reserved"),
    ({"hcloud_labels": {"hcloud/node-group": "a"}}, "hcloud_labels.hcloud/node-group", "is reserved"),
    ({"hcloud_labels": {"csi.hetzner.cloud/a": "a"}}, "hcloud_labels.csi.hetzner.cloud/a", "is reserved"),
    ({"hcloud_labels": {"team": "a,b=c"}}, "hcloud_labels.team", "letters, digits"),
    (manifest({"kind": "Namespace"}), "manifests.m", "write | after its name"),
    (manifest("./flux.yaml"), "manifests.m", "not a path or URL"),
    (manifest("# nothing\n---\n"), "manifests.m", "holds no object"),
    (manifest("a: 1\n\tb: 2"), "manifests.m", "its line 2 is not valid YAML"),
    (manifest("kind: A\nkind: B"), "manifests.m", "its line 2 repeats a key"),
    (manifest(f"{OBJECT}\n---\n{{apiVersion: v1, kind: Pod}}"), "manifests.m", "number 2 has no usable metadata.name"),
    (manifest(f"{OBJECT}\n---\n{OBJECT[:-2]}, namespace: default}}}}"), "manifests.m", "repeats ConfigMap a"),
    (manifest(ALIASES), "manifests.m", "too many aliases"),
    (manifest("#" * 2**23 + "\n"), "manifests.m", "larger than 8 MiB"),
    (manifest(f"{OBJECT}\n---\n" * 501), "manifests.m", "the limit is 500"),
    (PRIVATE_SSH | {"api": {}}, "network.private_ssh", "api.private on"),
    (PRIVATE_SSH | {"network": {"private_ssh": True, "private_nodes": True}}, "network.private_ssh", "gateway"),
    (PRIVATE_SSH | {"firewall": {"ssh_sources": "192.0.2.1"}}, "firewall.ssh_sources", "Keep one"),
    (metal(network={"vswitch": None}), "node_pools.big.hosts", "Set network.vswitch"),
    (metal(vswitch={"vlan": 100}), "network.vswitch.vlan", "from 4000 to 4091"),
    (metal(vswitch={"cidr": "10.0.0.0/23"}), "network.vswitch.cidr", "outside the cloud servers' 10.0.0.0/24"),
    (metal(vswitch={"cidr": "10.9.0.0/24"}, host={"private_address": "10.9.0.2"}), "network.vswitch.cidr", "Move it"),
    (metal(location="ash"), "network.vswitch", "only in eu-central"),
    (metal(network={"mtu": 1450}), "network.mtu", "at most 1400"),
    (metal(network={"cni": "cilium"}), "network.vswitch", "needs flannel"),
    (metal(pool={"count": 1}), "node_pools.big.count", "this pool has hosts"),
    (metal(pool={"server_type": "cx23"}), "node_pools.big.server_type", "this pool has hosts"),
    (metal(host={"private_address": "10.0.1.1"}), f"{HOST}.private_address", "from 10.0.1.2 to 10.0.1.254"),
    (metal(host={"private_key": None}), f"{HOST}.private_key", "names no agent"),
    (
        metal(pool={"hosts": {"a": A_HOST, "b": A_HOST | {"address": "192.0.2.8"}}}),
        "node_pools.big.hosts.b.private_address",
        "its own",
    ),
    (metal(pool={"hosts": {"control-plane-0": A_HOST}}), "node_pools.big.hosts.control-plane-0", "Choose another"),
    (metal(ingress={"floating_ip": True}), "ingress.floating_ip", "only on a cloud server"),
    ({"api": {"floating_ip": True, "load_balancer": True}}, "api.floating_ip", "Keep one of the two"),
    (ports(floating_ip="198.18.0.1"), "ingress.floating_ip", "Keep one of the two"),
    ({"api": {"floating_ip": True, "private": True}}, "api.floating_ip", "is a public address"),
    ({"api": {"floating_ip": True}, "network": {"private_nodes": True}}, "api.floating_ip", "Use api.load_balancer"),
    ({"api": {"floating_ip": "2001:db8::1"}}, "api.floating_ip", "not true, false or the IPv4 address"),
    ({"api": {"floating_ip": 1234567}}, "api.floating_ip", "not true, false or the IPv4 address"),
    ({"ingress": {"floating_ip": True}, "addons": {"traefik": {"enabled": False}}}, "ingress.floating_ip", "Traefik"),
    ({"api": {"floating_ip": "198.18.0.1"}, "ingress": {"floating_ip": "198.18.0.1"}}, "ingress.floating_ip", "two"),
    ({"dns": {"names": "example.com"}}, "dns.zone", "is required"),
    ({"dns": {"zone": "https://example.com", "names": "example.com"}}, "dns.zone", "with no scheme"),
    ({"dns": ZONE}, "dns.names", "nothing uses the zone"),
    ({"dns": ZONE | {"names": "www"}}, "dns.names[0]", "in full, such as www.example.com"),
    ({"dns": ZONE | {"names": "notexample.com"}}, "dns.names[0]", "is not in the zone"),
    ({"dns": ZONE | {"names": "a.*.example.com"}}, "dns.names[0]", "or *.example.com"),
    ({"dns": ZONE | {"names": "bücher.example.com"}}, "dns.names[0]", "Punycode"),
    ({"dns": ZONE | {"names": [f"n{n}.example.com" for n in range(51)]}}, "dns.names", "Use a wildcard"),
    ({"dns": ZONE | {"names": "a.example.com"}, "api": {"hostname": "a.example.com"}}, "dns.names[0]", "of its own"),
    ({"dns": ZONE | {"names": "example.com"}, "network": {"private_nodes": True}}, "dns.names", "load_balancer on"),
    (DNS_01, "addons.cert_manager.dns01", "Set dns.zone"),
    ({"dns": ZONE, "addons": {"cert_manager": {"dns01": True}}}, "addons.cert_manager.dns01", "acme_email"),
    (
        {"control_plane": {"annotations": {"a": "2026-01-31 00:00:00 +0000 UTC"}}},
        "control_plane.annotations.a",
        "Type it again, in quotes",
    ),
    (command("reboot"), "node_setup.commands[0]", "touch /var/run/reboot-required"),
    (command("apt-get -y upgrade && sudo /sbin/shutdown -r now"), "node_setup.commands[0]", "runs `shutdown`"),
    (command("if [ -e /a ]; then\n  systemctl --no-block reboot\nfi"), "node_setup.commands[0]", "runs `reboot`"),
    (OTHER_SERVICES | {"k3s_config": {"cluster-dns": "10.43.0.10"}}, "k3s_config.cluster-dns", "takes 10.10.0.10"),
    (
        {"control_plane": {"k3s_config": {"kube-proxy-arg": "--cluster-cidr=10.9.0.0/16"}}},
        "control_plane.k3s_config.kube-proxy-arg",
        "set only network.pod_cidr",
    ),
    (large_file(MAX_SETUP_BYTES // 4096, workers=4), "node_setup", "Download large files in a command"),
    ({"locaton": "nbg1"}, "locaton", "Did you mean location?"),
    ({"api": {"zzz": 1}}, "api.zzz", "Use one of: hostname"),
    ({"api": {"tlsSans": [], "tls_sans": []}}, "api", "given twice"),
    ({"api": "yes"}, "api", "must be a mapping"),
    ({"api": {"load_balancer": "maybe"}}, "api.load_balancer", "true or false"),
    ({"api": {"hostname": "https://k8s.example.com"}}, "api.hostname", "no scheme"),
    ({"api": {"load_balancer_type": "big"}}, "api.load_balancer_type", "lb11"),
    ({"location": "berlin"}, "location", "fsn1, nbg1"),
    ({"image": "fedora-42"}, "image", "ubuntu-24.04"),
    ({"k3s_version": "latest"}, "k3s_version", "v1.36.4+k3s1"),
    ({"k3s_download_url": "mirror.example.com"}, "k3s_download_url", "https://"),
    ({"location": ["nbg1"]}, "location", "must be text"),
    ({"network": {"cidr": "10.0.0/16"}}, "network.cidr", "not an address range"),
    ({"ssh": {"authorized_keys": f"{PUBLIC_KEY} me\n{PUBLIC_KEY}"}}, "ssh.authorized_keys[0]", "several lines"),
    ({"drain_timeout": 5}, "drain_timeout", "with units"),
    ({"node_pools": {"a": {"max_unavailable": 0}}}, "node_pools.a.max_unavailable", "greater than or equal to 1"),
    ({"hcloud_token": "short"}, "hcloud_token", "64 letters"),
    ({"control_plane": {"count": 2}}, "control_plane.count", "odd"),
    ({"control_plane": {"count": 0}}, "control_plane.count", "odd"),
    ({"control_plane": {"count": "three"}}, "control_plane.count", "whole number"),
    ({"control_plane": {"count": True}}, "control_plane.count", "whole number"),
    ({"control_plane": {"location": "ash"}}, "control_plane.location", "one zone"),
    ({"control_plane": {"location": "nbg1", "locations": ["fsn1"]}}, "control_plane", "Keep one"),
    ({"control_plane": {"schedulable": False}}, "ingress.pools", "no node"),
    ({"node_pools": {"Web": {}}}, "node_pools.Web", "lower-case"),
    ({"node_pools": {"": {}}}, "node_pools.''", "lower-case"),
    ({"node_pools": {"control-plane": {}}}, "node_pools.control-plane", "reserved"),
    ({"node_pools": {"w" * 55: {}}}, f"node_pools.{'w' * 55}", "by 4"),
    ({"node_pools": [{"name": "web"}]}, "node_pools", "mapping of names"),
    ({"node_pools": {"a": {"count": -1}}}, "node_pools.a.count", "greater than or equal to 0"),
    ({"node_pools": {"a": {"count": 100}}}, "node_pools", "holds 100"),
    ({"node_pools": {"a": {"locations": ["fsn1", "sin"]}}}, "node_pools.a.locations", "one zone"),
    ({"node_pools": {"a": {"taints": ["role=worker"]}}}, "node_pools.a.taints[0]", "NoSchedule"),
    ({"node_pools": {"a": {"taints": ["a=1:NoSchedule", "a=2:NoSchedule"]}}}, "node_pools.a.taints", "Keep one"),
    ({"node_pools": {"a": {"labels": {"a b": "c"}}}}, "node_pools.a.labels.a b", "Kubernetes key"),
    ({"node_pools": {"a": {"labels": {"a": "$(b)"}}}}, "node_pools.a.labels.a", "label value"),
    ({"node_pools": {"a": {"labels": {"v": 1.10}}}}, "node_pools.a.labels.v", "quotes"),
    (
        {"node_pools": {"a": {"labels": {"kube-hetzner/node": "x"}}}},
        "node_pools.a.labels.kube-hetzner/node",
        "reserved",
    ),
    ({"node_pools": {"a": {"k3s_config": {"disable": "x"}}}}, "node_pools.a.k3s_config.disable", "top-level"),
    ({"node_pools": {"a": {"count": 26}}, **BALANCED}, "ingress.load_balancer_type", "takes 25"),
    ({"k3s_config": {"cluster-cidr": "10.1.0.0/16"}}, "k3s_config.cluster-cidr", "network.pod_cidr"),
    ({"k3s_config": {"kubeletArg": []}}, "k3s_config.kubeletArg", "kubelet-arg"),
    ({"k3s_config": {"kubelet-arg": {"max-pods": 5}}}, "k3s_config.kubelet-arg", "list"),
    ({"k3s_config": {"write-kubeconfig-mode": 420}}, "k3s_config", "quotes"),
    ({"network": {"cidr": "10.0.0.0/8", "service_cidr": "172.20.0.0/16"}}, "network.pod_cidr", "overlaps network.cidr"),
    ({"network": {"cidr": "8.0.0.0/16"}}, "network.cidr", "not private"),
    ({"network": {"cidr": "10.0.0.0/25"}}, "network.cidr", "/24 or larger"),
    ({"network": {"cidr": "10.0.1.0/16"}}, "network.cidr", "Write 10.0.0.0/16"),
    ({"network": {"pod_cidr": "10.42.0.0/24"}, "node_pools": {"a": {}}}, "network.pod_cidr", "too small"),
    ({"network": {"service_cidr": "100.64.0.0/10"}}, "network.service_cidr", "too large"),
    ({"firewall": {"ssh_sources": []}}, "firewall.ssh_sources", "is empty"),
    (
        {"firewall": {"api_sources": "198.51.100.4"}, "api": {"load_balancer": True}},
        "firewall.api_sources",
        "do not cover",
    ),
    ({"ingress": {"proxy_protocol": True}}, "ingress.proxy_protocol", "needs a load balancer"),
    ({"ingress": {"pools": ["web"]}}, "ingress.pools", "no pool 'web'"),
    ({"ssh": {"authorized_keys": [PRIVATE_KEY]}}, "ssh.authorized_keys[0]", "is a private key"),
    ({"ssh": {"authorized_keys": ["ssh-ed25519 nonsense"]}}, "ssh.authorized_keys[0]", "not an SSH public key"),
    ({"addons": {"csi": {"reclaim_policy": "Keep"}}}, "addons.csi.reclaim_policy", "'Delete' or 'Retain'"),
    ({"addons": {"ccm": {"version": "^1"}}}, "addons.ccm.version", "exact"),
    ({"ssh": {"authorized_keys": "~/no-such-key.pub"}}, "ssh.authorized_keys[0]", "no file"),
    ({"control_plane": {"annotations": {"a": "\0"}}}, "control_plane.annotations.a", "not text"),
    ({"backups": {"schedule": "daily"}}, "backups.schedule", "five cron fields"),
    ({"backups": {"s3": BUCKET | {"endpoint": "s3.test/bucket"}}}, "backups.s3.endpoint", "no bucket or path"),
    ({"backups": {"s3": BUCKET | {"secret_key": " "}}}, "backups.s3.secret_key", "is empty"),
    ({"backups": {"s3": BUCKET | {"bucket": None}}}, "backups.s3.bucket", "is required"),
    ({"restore": RESTORE}, "restore.s3", "unless backups.s3"),
    ({"restore": RESTORE | {"s3": BUCKET, "k3s_token": "[secret]"}}, "restore.k3s_token", "output k3s_token"),
    ({"restore": RESTORE | {"s3": BUCKET, "snapshot": "prod/a"}}, "restore.snapshot", "without its folder"),
    ({"network": {"cni": "calico"}}, "network.cni", "'flannel' or 'cilium'"),
    ({"network": {"existing_id": "office"}}, "network.existing_id", "the id of"),
    (
        {"network": {"encrypt": True}, "k3s_config": {"flannel-backend": "vxlan"}},
        "k3s_config.flannel-backend",
        "Remove",
    ),
    ({"network": {"private_nodes": True}, "node_pools": {"a": {"count": 99}}}, "node_pools", "makes 101"),
    (autoscaled(count=1), "node_pools.a", "both count and autoscale"),
    (autoscaled(autoscale={"min": 3, "max": 1}), "node_pools.a.autoscale", "Swap"),
    (autoscaled(autoscale={"min": 0}), "node_pools.a.autoscale.max", "is required"),
    (autoscaled(autoscale={"min": 0, "max": 10**6}), "node_pools", "holds 100"),
    (autoscaled(autoscale={"min": 0, "max": 25}) | BALANCED, "ingress.load_balancer_type", "takes 25"),
    (autoscaled(labels={"node-role.kubernetes.io/a": ""}), "node_pools.a.labels.node-role.kubernetes.io/a", "prefix"),
    (autoscaled() | {"addons": {"ccm": {"enabled": False}}}, "node_pools.a.autoscale", "needs the CCM"),
    (autoscaled() | {"ingress": {"pools": "a"}}, "ingress.pools", "static nodes"),
    ({"node_pools": {"a" * 34: autoscaled()["node_pools"]["a"]}}, f"node_pools.{'a' * 34}", "by 1"),
    ({"ingress": {"target_ports": {"http": 30080}}}, "ingress.target_ports", "needs a load balancer"),
    (ports(target_ports={"http": 443}), "ingress.target_ports.https", "the port of http"),
    (ports(extra_ports={"git": {"port": 22}}), "ingress.extra_ports.git.port", "the port of SSH"),
    (ports(extra_ports={"a": {"port": 6440}}) | BALANCED_API, "ingress.extra_ports.a.port", "health check"),
    (ports(target_ports={"http": 6440}) | BALANCED_API, "ingress.target_ports.http", "health check"),
    (ports(extra_ports={"web": {"port": 81}}), "ingress.extra_ports.web", "reserved"),
    (ports(extra_ports={"a_b": {"port": 81}}), "ingress.extra_ports.a_b", "up to 15"),
    (ports(extra_ports={f"p{n}": {"port": n} for n in range(1, 5)}), "ingress.load_balancer_type", "5 ports, not 6"),
    ({"firewall": {"extra_rules": RULE | {"port": "90-80"}}}, "firewall.extra_rules[0].port", "8000-8100"),
    ({"firewall": {"extra_rules": RULE | {"port": None}}}, "firewall.extra_rules[0].port", "required for tcp"),
    ({"firewall": {"extra_rules": RULE | {"protocol": "icmp"}}}, "firewall.extra_rules[0].port", "means nothing"),
    ({"firewall": {"extra_rules": [RULE] * 49}}, "firewall.extra_rules", "room for 48"),
    ({"firewall": {"extra_rules": RULE}, "network": {"private_nodes": True}}, "firewall.extra_rules", "opens nothing"),
    ({"node_setup": {"packages": "vim; reboot"}}, "node_setup.packages[0]", "one package"),
    ({"node_setup": {"files": {"etc/a": {"content": ""}}}}, "node_setup.files.etc/a", "absolute"),
    ({"node_setup": {"files": {"/a": {"content": "", "mode": 420}}}}, "node_setup.files./a.mode", "quotes"),
    ({"registries": {"mirrors": {"https://a.test": {}}}}, "registries.mirrors.https://a.test", "no scheme"),
    ({"addons": {"cert_manager": {"acme_email": "a@b.test"}}}, "addons.cert_manager.acme_email", "enabled to true"),
    ({"addons": {"cert_manager": {"enabled": True, "acme_email": "a"}}}, "addons.cert_manager.acme_email", "e-mail"),
    ({"addons": {"kured": {"days": "s"}}}, "addons.kured.days[0]", "like sat"),
    ({"addons": {"kured": {"start_time": 1320}}}, "addons.kured.start_time", "quotes"),
    ({"addons": {"kured": {"time_zone": "Berlin"}}}, "addons.kured.time_zone", "Europe/Berlin"),
    ({"charts": {"a": CHART | {"chart": "a"}}}, "charts.a.repository", "is required"),
    ({"charts": {"a": CHART | {"depends_on": "b"}}}, "charts.a.depends_on", "no chart 'b'"),
    ({"charts": {"a": CHART | {"depends_on": "b"}, "b": CHART | {"depends_on": "a"}}}, "charts", "wait for each other"),
    ({"addons": {"ccm": {"values": nested(100_000, lambda inner: {"a": inner})}}}, "addons.ccm.values", "nested"),
    ({"addons": {"ccm": {"values": {"a": nested(20, lambda inner: [inner] * 9)}}}}, "settings", "more than 100000"),
    ({"firewall": {"ssh_sources": "2001:db8::1"}}, "firewall.ssh_sources", "connects by IPv4"),
    ({"firewall": {"api_sources": "2001:db8::1"}}, "firewall.api_sources", "connects by IPv4"),
    (registry_auth("ghp_token"), "registries.configs.a.auth.auth", "give the token as password"),
    (registry_auth("bm8gY29sb24="), "registries.configs.a.auth.auth", "username:password in base64"),
    ({"ssh": {"authorized_keys": PUTTY_KEY}}, "ssh.authorized_keys[0]", "ssh-keygen -i"),
    ({"ssh": {"authorized_keys": "PuTTY-User-Key-File-3: ssh-ed25519"}}, "ssh.authorized_keys[0]", "puttygen -L"),
    (TAINTED | autoscaled(), "control_plane.taints", "would have no DNS"),
    (CILIUM | ports(target_ports={"http": 30080}), "ingress.target_ports.http", "Cilium ignores host ports"),
    (CILIUM | ports(extra_ports={"a": {"port": 32767}}), "ingress.extra_ports.a.port", "Cilium ignores host ports"),
    ({"firewall": {"ssh_sources": sources(101)}}, "firewall.ssh_sources", "a rule takes 100"),
    ({"firewall": {"extra_rules": [RULE | {"sources": sources(100)}] * 5}}, "firewall.extra_rules", "takes 500"),
    ({"node_pools": {f"p{number}": {} for number in range(49)}}, "node_pools", "51 placement groups"),
    ({"network": {"gateway_server_type": "cx33"}}, "network.gateway_server_type", "needs network.private_nodes"),
]


def refusal(make):
    """The error, having seen that not even the component was registered."""

    def program():
        with pytest.raises(SettingsError) as raised:
            make()
        return raised.value

    graph = run(program)
    assert not graph.of("K3sCluster")
    return graph.result


@pytest.mark.parametrize(("settings", "path", "fix"), REFUSALS, ids=[row[1][:40] for row in REFUSALS])
def test_is_refused_with_path_and_fix(settings, path, fix):
    [problem] = refusal(lambda: K3sCluster("c", settings)).problems
    assert problem.path == path
    assert fix in problem.message


NEAR_MISSES = {
    "a pool whose last host has gone": metal(pool={"hosts": {}}),
    "another default class": csi(storage_classes={"a": {"default": True}}),
    "names as people type them": {"dns": {"zone": " Example.COM. ", "names": ["WWW.example.com.", "*.example.com"]}},
    "a zone for certificates alone": DNS_01 | {"dns": ZONE},
    "a Floating IP that is turned off beside a load balancer": ports(floating_ip="False"),
    "a reboot that is only asked for": command("touch /var/run/reboot-required; echo 'a; reboot' # ; reboot"),
    "a reboot in a script for later": command("cat >/later <<'END'\nreboot\nEND\nreboot-guard --on"),
    "a DNS address in its range": OTHER_SERVICES | {"k3s_config": {"cluster-dns": "10.10.0.53"}},
    "a DNS server of the user's own": {"k3s_config": {"cluster-dns": "169.254.20.10", "disable": ["coredns"]}},
    "as much set-up as the state takes": large_file(MAX_SETUP_BYTES // 4096, workers=3),
    "an IPv6 source beside an IPv4 one": {"firewall": {"ssh_sources": ["2001:db8::1", "192.0.2.1"]}},
    "a tainted control plane beside a worker": TAINTED | {"node_pools": {"a": {}}},
    "a tainted control plane without CoreDNS": TAINTED | {"k3s_config": {"disable": "coredns"}},
    "a node port as a host port with flannel": ports(target_ports={"http": 30080}),
    "as many sources as a rule takes": {"firewall": {"ssh_sources": sources(100)}},
    "the health port with no API balancer": ports(extra_ports={"a": {"port": 6440}}),
    "the health port on workers": ports(extra_ports={"a": {"port": 6440}}) | BALANCED_API | {"node_pools": {"a": {}}},
}


@pytest.mark.parametrize("settings", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_is_accepted(settings):
    reading = Settings.read(settings)
    assert list(check_cluster("c", reading, plan_pools(reading.settings))) == []


def test_problems_come_together_and_show_no_secret():
    settings = {
        "location": "x",
        "hcloud_token": "hunter2",
        "ssh": {"authorized_keys": PRIVATE_KEY},
        "addons": "hunter2",
    }
    error = refusal(lambda: K3sCluster("c", settings))
    assert len(error.problems) == 4
    assert "hunter2" not in str(error)
    assert PRIVATE_KEY.splitlines()[1] not in str(error)


def test_bad_values_and_bad_combinations_come_in_one_round():
    settings = {
        "nodePools": {"Web": {"taints": "a", "location": "ash"}},
        "network": {"podCidr": "10.0.0.0/16"},
        "ingress": {"proxyProtocol": True},
        "k3sVersion": "stable",
    }
    paths = {"node_pools.Web", "node_pools.Web.taints[0]", "node_pools.Web.location", "network.pod_cidr"}
    assert {problem.path for problem in refusal(lambda: K3sCluster("c", settings)).problems} == paths | {
        "ingress.proxy_protocol",
        "k3s_version",
    }


def test_a_bad_value_brings_no_complaint_about_its_default():
    settings = {"location": "ashburn", "control_plane": {"location": "ash"}}
    assert [problem.path for problem in refusal(lambda: K3sCluster("c", settings)).problems] == ["location"]


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        (lambda secret: autoscaled(node_setup={"commands": secret}), "node_pools.a.node_setup: holds a secret"),
        (lambda secret: autoscaled() | {"k3s_config": {"kubelet-arg": secret}}, "k3s_config: holds a secret"),
        (lambda _: autoscaled() | {"k3s_download_url": "https://a:b@k3s.test"}, "k3s_download_url: holds a secret"),
        (lambda _: autoscaled() | registry_auth("YTpi"), "imagePullSecrets"),
        (lambda _: autoscaled(node_setup={"commands": random.Random(0).randbytes(9000).hex()}), "has room for"),
    ],
)
def test_what_may_not_be_in_user_data(settings, path):
    with pytest.raises(SettingsError, match=path):
        run(lambda: K3sCluster("c", settings(pulumi.Output.secret("v=1"))))


def test_a_name_that_cannot_start_a_host_name():
    assert refusal(lambda: K3sCluster("My_Cluster")).problems[0].path == "name"


def test_an_output_cannot_decide_the_set_of_resources():
    error = refusal(lambda: K3sCluster("c", {"control_plane": {"count": pulumi.Output.from_input(3)}}))
    assert "control_plane.count: must be a plain value" in str(error)


def test_an_output_is_checked_once_it_is_known():
    with pytest.raises(SettingsError, match="hostname: 'a b' is not a host name"):
        run(lambda: K3sCluster("c", {"api": {"hostname": pulumi.Output.from_input("a b")}}))


def test_s12_a_large_file_that_is_an_output_is_refused_once_it_is_known():
    content = pulumi.Output.from_input
    with pytest.raises(SettingsError, match="node_setup: takes"):
        run(lambda: K3sCluster("c", {"node_setup": {"files": {"/a": {"content": content("a" * 2 * MAX_SETUP_BYTES)}}}}))


def test_no_token(monkeypatch):
    monkeypatch.delenv("HCLOUD_TOKEN")
    assert "Security > API tokens" in str(refusal(lambda: K3sCluster("c")))


def test_a_token_that_was_cut_short(monkeypatch):
    monkeypatch.setenv("HCLOUD_TOKEN", "t" * 63)
    assert "HCLOUD_TOKEN: must be a Hetzner API token" in str(refusal(lambda: K3sCluster("c")))


def test_a_dead_ssh_agent(monkeypatch, tmp_path):
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "gone"))
    assert "unset SSH_AUTH_SOCK" in str(refusal(lambda: K3sCluster("c")))


@pytest.mark.parametrize(("server_type", "location"), [("cx99", "nbg1"), ("cx22", "nbg1"), ("cx23", "ash")])
def test_a_server_type_that_is_not_sold_there(server_type, location):
    with pytest.raises(SettingsError, match=f"sells no {server_type} in {location}. In stock in .*ccx13"):
        build({"location": location, "control_plane": {"server_type": server_type}})


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"network": {"cidr": "10.1.0.0/16"}}, "network.cidr"),
        ({"network": {"cluster_domain": "other.local"}}, "network.cluster_domain"),
        ({"k3s_config": {"flannel-backend": "host-gw"}}, "k3s_config.flannel-backend"),
        ({"addons": {"ccm": {"enabled": False}}}, "addons.ccm.enabled"),
        ({"network": {"private_nodes": True}}, "network.private_nodes"),
        ({"network": {"existing_id": 1}}, "network.existing_id"),
        ({"network": {"cni": "cilium"}}, "network.cni"),
        ({"network": {"encrypt": True}}, "network.encrypt"),
        ({"registries": {"embedded_mirror": True}}, "registries.embedded_mirror"),
        ({"network": {"cidr": "10.1.0.0/16"}, "generation": 1}, "network.cidr"),
    ],
)
def test_what_is_fixed_at_founding(change, path):
    with pytest.raises(SettingsError, match=f"{path}: cannot change"):
        build(change, state=build().checkpoint)


@pytest.mark.parametrize(
    ("autonaming", "is_refused"),
    [
        ({"mode": "verbatim"}, True),
        ({"pattern": "${project}-${name}"}, True),
        ({"providers": {"hcloud": {"resources": {"hcloud:index/server:Server": {"mode": "verbatim"}}}}}, True),
        ({"pattern": "${name}-${hex(4)}"}, False),
        ({"mode": "verbatim", "providers": {"hcloud": {"mode": "default"}}}, False),
        ({"providers": {"aws": {"mode": "verbatim"}}}, False),
    ],
)
def test_servers_need_a_random_part_in_their_names(autonaming, is_refused):
    with pytest.raises(SettingsError, match=r"pulumi:autonaming: .*undrained") if is_refused else nullcontext():
        assert build(config={"pulumi:autonaming": json.dumps(autonaming)}).of("Server")
