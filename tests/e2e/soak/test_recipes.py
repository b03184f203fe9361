"""The stack files of `examples/recipes`, all on one cluster, and the setting `manifests`."""

import dataclasses
import json

import pytest
import yaml

from kube_hetzner.access.kubeconfig import Kubeconfig
from tests.lab import oidc
from tests.lab.places import CHECKOUT, SITE
from tests.lab.stack import Stack
from tests.lab.waiting import eventually
from tests.lab.world.wiring import connect_operator

from .. import promises
from ..cluster import open_ports
from ..command import becomes_healthy, kube_hetzner

AUTH_KEY, PASSWORD = "marker-for-an-auth-key", "marker-for-a-secret-in-a-manifest"
# The lab has no package mirror. These packages hold nothing but the unit that the recipe starts.
PACKAGES = r"""mkdir -p /srv/debs/open-iscsi/lib/systemd/system && cd /srv/debs && : >Packages
printf '%s\n' '[Service]' 'ExecStart=sleep infinity' '[Install]' WantedBy=multi-user.target \
  >open-iscsi/lib/systemd/system/iscsid.service
for name in open-iscsi nfs-common cryptsetup; do
  mkdir -p $name/DEBIAN
  printf '%s\n' "Package: $name" 'Version: 9:9' 'Architecture: all' 'Maintainer: a' 'Description: a' \
    >$name/DEBIAN/control
  dpkg-deb --build $name
  { cat $name/DEBIAN/control; echo "Filename: ./$name.deb"; stat -c 'Size: %s' $name.deb; } >>Packages
  printf 'SHA256: %s\n\n' "$(sha256sum <$name.deb | cut -c -64)" >>Packages
done
echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list.d/own.list
"""
TAILSCALE = '#!/bin/sh\n[ "$1" != status ] || exec test -e /tailscale-up\necho "$@" >>/tailscale-up\n'
SCALER = """apiVersion: autoscaling/{version}
kind: HorizontalPodAutoscaler
metadata: {{name: shop, namespace: own}}
spec: {{maxReplicas: 2, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: shop}}}}
"""
OWN = f"""apiVersion: v1
kind: Secret
metadata: {{name: login, namespace: own}}
stringData: {{password: {PASSWORD}, since: 2026-01-31, at: 12:30}}
---
apiVersion: v1
kind: Namespace
metadata: {{name: own}}
"""


def recipe(name):
    return yaml.safe_load((CHECKOUT / f"examples/recipes/Pulumi.{name}.yaml").read_text())["config"]


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    with oidc.Issuer(tmp_path_factory.mktemp("issuer")).serving() as issuer:
        yield issuer


@pytest.fixture(scope="module")
def cluster(new_cluster, issuer):
    cluster = new_cluster("recipes")
    for name in ("flux", "oidc", "audit-log", "vpn"):
        cluster.edit(**recipe(name))
    arguments = [
        each.replace("https://accounts.example.com", issuer.url)
        for each in cluster.setting("k3sConfig")["kube-apiserver-arg"]
    ]
    files = {"/etc/issuer.crt": {"content": issuer.certificate}}
    files["/usr/local/bin/tailscale"] = {"content": TAILSCALE, "mode": "0755"}
    cluster.edit(k3sConfig={"kube-apiserver-arg": [*arguments, "oidc-ca-file=/etc/issuer.crt"]})
    cluster.edit(controlPlane={"nodeSetup": {"files": files}}, charts={"flux": {"repository": f"{SITE}/charts"}})
    cluster.edit(manifests={"own": OWN, "scaler": SCALER.format(version="v1")})
    path = 'kube-hetzner:controlPlane.nodeSetup.files["/etc/tailscale/auth-key"].content'
    cluster.pulumi("config", "set", "--secret", "--path", path, AUTH_KEY)
    cluster.up()
    return cluster


def test_flux_gets_objects_of_the_kinds_that_its_chart_brings_in_the_same_up(cluster):
    assert cluster.get("gitrepository", "fleet", "-nflux-system")["spec"]["ref"] == {"branch": "main"}
    assert cluster.get("kustomization", "fleet", "-nflux-system")["spec"]["prune"] is True
    assert cluster.secret("login", "own") == {"password": PASSWORD, "since": "2026-01-31", "at": "12:30"}
    assert cluster.changes() == set()


def test_a_person_logs_in_with_oidc_and_the_audit_log_has_what_they_did(cluster, issuer):
    token = issuer.token(aud="kubernetes", sub="1", email="dev@example.com", groups=["developers"])
    theirs = str(dataclasses.replace(Kubeconfig.read(cluster.outputs()["kubeconfig"]), user={"token": token}))
    assert "coredns" in eventually(lambda: cluster.kubectl("get", "pods", "-nkube-system", kubeconfig=theirs))
    with pytest.raises(AssertionError, match=r'"dev@example\.com" cannot list resource "secrets"'):
        cluster.kubectl("get", "secrets", kubeconfig=theirs)
    events = map(json.loads, cluster.on("control-plane-0", "grep dev@ /var/log/kubernetes/audit.log").splitlines())
    done = {(each["objectRef"]["resource"], each["responseStatus"]["code"]) for each in events if "objectRef" in each}
    assert done == {("pods", 200), ("secrets", 403)}


def test_an_object_outlives_a_new_version_of_its_api_and_one_that_is_taken_out_is_deleted(cluster):
    uid = cluster.get("hpa", "shop", "-nown")["metadata"]["uid"]
    cluster.edit(manifests={"scaler": None, "moved": SCALER.format(version="v2"), "logins": None})
    cluster.up()
    assert cluster.get("hpa", "shop", "-nown")["metadata"]["uid"] == uid
    assert cluster.kubectl("get", "clusterrolebinding", "oidc:developers", "--ignore-not-found") == ""


def test_a_node_is_set_up_for_longhorn(cluster):
    cluster.on("control-plane-0", PACKAGES)
    cluster.edit(**recipe("longhorn"))
    cluster.change(nodePools=None, charts={"longhorn": {"repository": f"{SITE}/charts"}})
    assert cluster.on("control-plane-0", "systemctl is-active iscsid") == "active"
    assert "(default)" not in cluster.kubectl("get", "storageclass", "longhorn")
    cluster.edit(nodeSetup=None)


def test_an_app_team_with_a_passphrase_of_its_own_gets_a_narrow_kubeconfig_and_the_address(cluster):
    upstream, own = {"clusterStack": "organization/kube-hetzner/recipes"}, {"PULUMI_CONFIG_PASSPHRASE": "the team's"}
    accounts, curious = Stack.of_example("service-account", "owners"), Stack.of_example("downstream", "team", **own)
    team = Stack.of_example("app-team", "team", **own)
    for stack in (accounts, curious, team):
        stack.edit(**upstream)
    assert "Ask its owners for the kubeconfig of a ServiceAccount" in curious.up(fails=True)
    accounts.up("--skip-preview")
    team.pulumi("config", "set", "--secret", "kubeconfig", "--", accounts.outputs()["deployer_kubeconfig"])
    team.up()
    assert cluster.get("configmap", "site", "-nshop")["data"] == {"address": cluster.outputs()["ingress_ip"]}
    assert cluster.outputs()["client_key"].splitlines()[1] not in json.dumps(
        team.json("stack", "export", "--show-secrets")
    )


def test_behind_a_vpn_ssh_and_the_api_are_closed_and_a_new_node_joins(cluster):
    [started] = cluster.on("control-plane-0", "cat /tailscale-up").splitlines()
    assert "--advertise-routes=10.0.0.0/16" in started
    assert cluster.on("control-plane-0", "stat -c %a /etc/tailscale/auth-key; cat /etc/tailscale/auth-key").split() == [
        "600",
        AUTH_KEY,
    ]
    connect_operator(cluster.project.all("networks")[0], "10.0.0.200")
    cluster.change(api={"private": True}, network={"privateSsh": True}, nodePools={"web": {}})
    nodes = cluster.outputs()["nodes"]
    assert [open_ports(node["ipv4"]) & {22, 6443} for node in nodes.values()] == [set(), set()]
    assert cluster.outputs()["ingress_ip"] == nodes["web-0"]["ipv4"]
    assert kube_hetzner(cluster, "ssh web-0 hostname").strip() == nodes["web-0"]["name"]
    becomes_healthy(cluster)
    promises.keeps_its_secrets(cluster, AUTH_KEY, PASSWORD)
    cluster.destroy("--skip-preview")
    assert cluster.project.inventory() == {}
