"""`status` on a cluster that is half built, short of something, or changed behind Pulumi's back."""

import json

import pytest

from tests.lab import client
from tests.lab.places import SITE
from tests.lab.waiting import eventually

from ..cluster import is_ready
from ..command import becomes_healthy, kube_hetzner, names_and_repairs, problem_with, report, shell

SYSTEM = "--namespace=kube-system"


@pytest.fixture(scope="module")
def cluster(new_cluster):
    charts = {"ledger": {"chart": "ledger", "version": "1.0.0", "repository": f"{SITE}/charts"}}
    return new_cluster("drifting", nodePools={"web": {}}, ingress={"loadBalancer": True}, charts=charts)


def test_status_ssh_and_logs_work_after_a_first_up_that_failed(cluster):
    client.fault("download-corrupt", "drifting-web")
    cluster.change(fails=True)
    client.heal("drifting")
    found = report(cluster)
    assert [(node["node"], node["ssh"]) for node in found["nodes"]] == [("control-plane-0", True), ("web-0", True)]
    assert found["monthly_cost"]["net"] != "0.00"
    for key in ("control-plane-0", "web-0"):
        assert kube_hetzner(cluster, f"ssh {key} hostname").strip() == cluster.project.server(key)["name"]
    shell(cluster, found["notices"][-1]["command"])  # It shows the journal of a node that has not joined.
    shell(cluster, problem_with(cluster, "its first `up` has not ended"))
    becomes_healthy(cluster)
    assert kube_hetzner(cluster, "status").endswith("\nNo problem found.\n")


def test_an_open_port_a_load_balancer_with_no_services_and_uninstalled_releases(cluster):
    project, [balancer] = cluster.project, cluster.project.all("load_balancers")
    firewall = next(each for each in project.all("firewalls") if "-nodes" in each["name"])
    rules = [{key: value for key, value in rule.items() if value} for rule in firewall["rules"]]
    rules.append({"direction": "in", "protocol": "tcp", "port": "5432", "source_ips": ["0.0.0.0/0"]})
    project.call("POST", f"firewalls/{firewall['id']}/actions/set_rules", rules=rules)
    for port in (80, 443):
        project.call("POST", f"load_balancers/{balancer['id']}/actions/delete_service", listen_port=port)
    for release in ("traefik", "ledger"):
        cluster.run("helm", "uninstall", release, f"--namespace={release}")

    found = report(cluster)
    said = "\n".join(each["text"] for each in found["problems"])
    for words in (
        "a rule for tcp port 5432 from 0.0.0.0/0",
        "has no services",
        "traefik of this stack has been uninstalled",
        "ledger of this stack has been uninstalled",
    ):
        assert words in said
    assert found["ingress"]["answers"] is False
    [repair] = {each["repair"] for each in found["problems"]}
    shell(cluster, repair)
    becomes_healthy(cluster, seconds=30)


def test_a_node_that_is_short_of_disk_space(cluster):
    def set_pressure(status):
        condition = {"type": "DiskPressure", "status": status, "reason": "KubeletHasDiskPressure"}
        patch = json.dumps({"status": {"conditions": [condition]}})
        cluster.kubectl("patch", "node", cluster.name_of("web-0"), "--subresource=status", f"--patch={patch}")

    set_pressure("True")
    try:
        assert report(cluster)["pods_can_start"] is False
        assert "Vacuuming done" in shell(cluster, problem_with(cluster, "web-0 is short of disk space", seconds=5))
    finally:
        set_pressure("False")  # A light node has no kubelet that would notice the room.
    becomes_healthy(cluster, seconds=30)


def test_a_server_that_bills_outside_the_state(cluster):
    before, labels = report(cluster)["monthly_cost"]["net"], cluster.project.server("web-0")["labels"]
    owner = {key: value for key, value in labels.items() if key.endswith("/owner")}
    order = {"server_type": "cx23", "image": "debian-13", "start_after_create": False}
    cluster.project.call("POST", "servers", name="left-behind", labels=owner, **order)
    found = report(cluster)
    cluster.project.delete("left-behind")
    [stray] = found["problems"]
    assert stray["text"].startswith("The server left-behind bills 4.50 EUR a month")
    assert float(found["monthly_cost"]["net"]) == float(before) + 4.5


def test_the_only_worker_is_cordoned(cluster):
    cluster.kubectl("cordon", cluster.name_of("web-0"))
    names_and_repairs(cluster, "No new pod can start", seconds=10)


def test_an_admission_webhook_that_is_down(cluster):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    webhook = {"name": "policy.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": [rule]}
    webhook["clientConfig"] = {"service": {"namespace": "default", "name": "gone"}}
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    cluster.apply(kind | {"metadata": {"name": "broken-policy"}, "webhooks": [webhook]})
    try:
        assert "broken-policy" in shell(cluster, problem_with(cluster, "policy.example.com", seconds=10))
    finally:
        cluster.kubectl("delete", "validatingwebhookconfiguration", "broken-policy")


def test_coredns_is_scaled_away(cluster):
    cluster.kubectl("scale", "deployment/coredns", "--replicas=0", SYSTEM)
    names_and_repairs(cluster, "CoreDNS is scaled to no pods", seconds=20)
    assert cluster.get("deployment", "coredns", SYSTEM)["spec"]["replicas"] == 2


def test_the_only_dns_pod_was_on_a_node_that_is_off(cluster):
    def dns_nodes():
        return [pod["spec"].get("nodeName") for pod in cluster.get("pods", SYSTEM, "--selector=k8s-app=kube-dns")]

    cluster.kubectl("scale", "deployment/coredns", "--replicas=1", SYSTEM)
    cluster.kubectl("cordon", cluster.name_of("control-plane-0"))
    cluster.kubectl("rollout", "restart", "deployment/coredns", SYSTEM)
    eventually(lambda: dns_nodes() == [cluster.name_of("web-0")])
    cluster.kubectl("uncordon", cluster.name_of("control-plane-0"))
    cluster.project.power("web-0", "poweroff")
    eventually(lambda: not is_ready(cluster.nodes()["web-0"]), seconds=90)
    shell(cluster, problem_with(cluster, "CoreDNS ran only on web-0", seconds=20))
    eventually(lambda: report(cluster)["dns"]["answers"], seconds=20)
    names_and_repairs(cluster, "web-0 is powered off")


def test_coredns_is_deleted(cluster):
    cluster.kubectl("delete", "deployment/coredns", SYSTEM)
    names_and_repairs(cluster, "CoreDNS has been deleted", seconds=20)
