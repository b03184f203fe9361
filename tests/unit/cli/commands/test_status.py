import base64
import re
import socketserver
import threading

import pytest

from kube_hetzner.cli.commands.report import report_on
from kube_hetzner.cli.commands.status import draw, node_rows
from kube_hetzner.cli.stack.cluster import StoredCluster
from kube_hetzner.inspection import ingress_probe
from kube_hetzner.inspection.answers import parse_inspection
from kube_hetzner.inspection.questions import questions_for
from tests.unit.cli.states import NotedStack
from tests.unit.cli.surveys import MACHINES, SILENT, inspected, survey_of

BASICS = "Welcome to this machine!\nservice active\nboot 1\nzone +0000\n"


def test_the_member_list_of_a_control_plane_that_is_not_ready_is_not_believed():
    """k3s lists only itself when etcd does not answer."""
    alone = BASICS + 'members {"members": [{"name": "a-1234", "peerURLs": ["https://10.0.0.2:2380"]}]}\n'
    assert parse_inspection(alone).members is None
    assert [member.node for member in parse_inspection(alone + "ready ok\n").members] == ["a"]


def test_a_part_of_the_workloads_is_not_taken_for_all_of_them():
    assert parse_inspection(BASICS + 'daemonsets {"kind": "DaemonSetList", "items": []}\n').workloads is None


def test_many_healthy_workers_share_a_row_and_a_dead_one_keeps_its_own():
    healthy = {
        "role": "worker",
        "hetzner": "running",
        "ssh": True,
        "k3s": "active",
        "kubernetes": "Ready",
        "version": "v1",
    }
    nodes = [healthy | {"node": f"web-{number}", "ssh": number != 7} for number in range(90)]
    assert [row[0] for row in node_rows(nodes)] == ["web-7", "89 x worker"]


@pytest.mark.parametrize(
    ("lines", "fact", "expected"),
    [
        ("", "dns_answers", None),
        ("dns ", "dns_answers", False),
        (f"dns {base64.b64encode(bytes.fromhex('0001 8500 0001 0001 0000 0000')).decode()}", "dns_answers", True),
        (f"dns {base64.b64encode(bytes.fromhex('0001 8502 0001 0000 0000 0000')).decode()}", "dns_answers", False),
        ('admission {"kind": "Pod"}', "admission_error", ""),
        ('admission {"kind": "Status", "code": 403, "message": "a policy"}', "admission_error", ""),
        ('admission {"kind": "Status", "code": 500, "message": "a webhook"}', "admission_error", "a webhook"),
        ('admission {"kind": "Status", "code": 504}', "admission_error", None),
        ("admission apiserver not ready", "admission_error", None),
        ('etcd-health {"health": "false", "reason": "ALARM NOSPACE"}', "etcd_fault", "ALARM NOSPACE"),
        ('etcd-health {"health": "true", "reason": ""}', "etcd_fault", None),
        ("etcd-health ", "etcd_fault", None),
        ("etcd_mvcc_db_total_size_in_bytes 1e+09\netcd_server_quota_backend_bytes 2e+09", "etcd_usage", 0.5),
        ('list/helm-records {"kind": "PartialObjectMetadataList", "items": null}', "lists", {"helm-records": []}),
    ],
)
def test_a_control_planes_answers_are_read(lines, fact, expected):
    assert getattr(parse_inspection(f"{BASICS}{lines}\n"), fact) == expected


def test_dns_is_asked_at_the_clusters_own_address_and_not_at_all_without_coredns():
    def asked(**config):
        return questions_for(config, [], has_volume_backups=False)

    questions = asked(**{"service-cidr": "10.96.0.0/12", "cluster-domain": "shop.test"})
    assert questions["dns-server"] == "10.96.0.10"
    assert (
        base64.b64decode(questions["dns-query"])[12:] == b"\x0akubernetes\x07default\x03svc\x04shop\x04test\0\0\1\0\1"
    )
    assert asked(**{"cluster-dns": ["10.43.0.53"]})["dns-server"] == "10.43.0.53"
    assert "dns-query" not in asked(disable=["traefik", "coredns"])


@pytest.mark.parametrize(("reply", "answers"), [(b"HTTP/1.1 404 Not Found\r\n\r\n", True), (b"", False)])
def test_an_ingress_address_that_accepts_a_connection_and_says_nothing_does_not_answer(reply, answers):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(4096)
            self.request.sendall(reply)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        port = server.server_address[1]
        assert (ingress_probe.obstacle("127.0.0.1", port, port) is None) == answers
        server.shutdown()


@pytest.mark.parametrize(
    ("survey", "healthy", "last_line"),
    [
        (survey_of(), True, "No problem found."),
        (survey_of(cloud_error="no route"), True, "not all could be asked."),
        (survey_of(*[inspected(dns_answers=None)] * 3), False, "not all could be asked."),
    ],
)
def test_no_problem_is_found_only_if_all_was_asked(survey, healthy, last_line, capsys):
    report = report_on(StoredCluster(NotedStack({})), survey)
    draw(report)
    assert report["healthy"] == healthy
    assert capsys.readouterr().out.endswith(f"{last_line}\n")


@pytest.mark.parametrize(
    ("condition", "facts"),
    [(inspected(snapshots=[]), ["none found", "no good backup found", "none"]), (SILENT, ["not known"] * 3)],
)
def test_what_nobody_could_be_asked_about_is_not_said_to_be_absent(condition, facts, capsys):
    report = report_on(StoredCluster(NotedStack({})), survey_of(*[condition] * len(MACHINES)))
    draw(report | {"volume_backups": {"newest": None, "taken": None}})
    assert re.findall(r"(?m)^(?:Snapshots|Volumes|Reboots due) +(.*?) *$", capsys.readouterr().out) == facts
