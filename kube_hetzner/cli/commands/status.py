"""`status`: a cluster on one screen."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.text import Text

from ...common.names import CONTROL_PLANE
from ..messages import in_words
from ..output import console, print_json, print_table, table
from ..stack.cluster import StoredCluster
from ..stack.ssh import open_ssh
from ..stack.unfinished import as_far_as_built
from ..survey.gathering import QUICK, survey
from .report import report_on

Report = Mapping[str, Any]

# With more nodes than this, the healthy workers share one row.
MOST_ROWS = 16
_GOOD = ("running", "answers", "active", "Ready", "-")
_LEVELS = (("problems", "Problem", "bold red"), ("unknowns", "Unknown", "yellow"), ("notices", "Note", "yellow"))
_NOT_KNOWN = "not known"
_ANSWERS = {True: "answers", False: "does not answer", None: _NOT_KNOWN}


def show_status(cluster: StoredCluster, *, as_json: bool) -> int:
    cluster = as_far_as_built(cluster)
    with open_ssh(cluster.stack) as ssh:
        report = report_on(cluster, survey(cluster, ssh, QUICK, in_full=True))
    if as_json:
        print_json(report)
    else:
        draw(report)
    return int(not report["healthy"])


def draw(report: Report) -> None:
    screen, nodes, facts = console(), table("NODE", "HETZNER", "SSH", "K3S", "KUBERNETES", "VERSION"), table("", "")
    for name, *states, version in node_rows(report["nodes"]):
        nodes.add_row(name, *(Text(state, "green" if state in _GOOD else "bold red") for state in states), version)
    for label, text in _facts(report):
        facts.add_row(Text(label, "bold"), text)
    for rows in (nodes, facts):
        print_table(rows)
        screen.print()
    for key, label, style in _LEVELS:
        for finding in report[key]:
            screen.print(Text.assemble((f"{label}: ", style), finding["text"]))
            if command := finding.get("repair") or finding.get("command"):
                screen.print(f"  {command}", style="bold", soft_wrap=True)  # A line break would spoil it for pasting.
    if not (report["problems"] or report["unknowns"]):
        screen.print("No problem found.", style="green")
    elif not report["problems"]:
        screen.print("What could be asked is in order, but not all could be asked.", style="yellow")


def node_rows(nodes: Sequence[Report]) -> list[list[str]]:
    rows: list[list[str]] = []
    healthy: dict[tuple[str, ...], int] = {}
    for node in nodes:
        ssh = {True: "answers", False: "no answer", None: "-"}[node["ssh"]]
        states = [node["hetzner"] or "-", ssh, node["k3s"] or "-", node["kubernetes"] or "-"]
        columns = (*states, node["version"] or "-")
        if len(nodes) > MOST_ROWS and node["role"] == "worker" and set(states) <= set(_GOOD):
            healthy[columns] = healthy.get(columns, 0) + 1
        else:
            rows.append([node["node"], *columns])
    return rows + [[f"{count} x worker", *columns] for columns, count in healthy.items()]


def _facts(report: Report) -> Iterator[tuple[str, str]]:
    now, nodes, api, certificates = report["time"], report["nodes"], report["api"], report["certificates"]
    yield "API", " ".join(filter(None, [api["endpoint"], _ANSWERS[api["answers"]]]))
    if ingress := report["ingress"]:
        yield "Ingress", f"{ingress['address']} {_ANSWERS[ingress['answers']]}"
    if dns := report["dns"]:
        yield "DNS", _ANSWERS[dns["answers"]]
    yield "New pods", {True: "can start", False: "cannot start", None: _NOT_KNOWN}[report["pods_can_start"]]
    yield "etcd", _etcd(report["etcd"])
    for balancer in report["load_balancers"] or []:
        yield "Load balancer", f"{balancer['name']}: {_health(balancer['targets'], 'targets')}"
    if report["addons"]:
        yield "Add-ons", ", ".join(f"{each['name']} {each['ready']}/{each['wanted']}" for each in report["addons"])
    if snapshot := report["newest_snapshot"]:
        upload = snapshot["last_upload"]
        place = f"the newest in the bucket is {in_words(now - upload)} old" if upload else "none is in a bucket"
        yield "Snapshots", f"the newest is {in_words(now - snapshot['taken'])} old, and {place}"
    else:
        were_asked = any(node["ssh"] for node in nodes if node["role"] == CONTROL_PLANE)
        yield "Snapshots", "none found" if were_asked else _NOT_KNOWN
    if backups := report["volume_backups"]:
        taken = backups["taken"]
        nothing = "no good backup found" if any(node["kubernetes"] for node in nodes) else _NOT_KNOWN
        yield "Volumes", f"the newest good backup is {in_words(now - taken)} old" if taken else nothing
    yield "Unattended", ", ".join(f"{each} {'on' if report[each] else 'off'}" for each in ("alerts", "healing"))
    ends = {"the nodes'": certificates["nodes_end"], "the CA's": certificates["authority_ends"]}
    yield "Certificates", ", ".join(f"{whose} until {end:%Y-%m-%d}" for whose, end in ends.items() if end) or "none"
    due = ", ".join(node["node"] for node in nodes if node["needs_reboot"])
    yield "Reboots due", due or ("none" if any(node["ssh"] for node in nodes) else _NOT_KNOWN)
    if cost := report["monthly_cost"]:
        yield "Cost", f"{cost['net']} {cost['currency']} a month, without VAT and extra traffic"


def _etcd(etcd: Report) -> str:
    if etcd["has_quorum"] is None:
        return "not known, as no control plane answers"
    if not etcd["members"]:
        return "no member yet"
    if not etcd["has_quorum"]:
        return f"no quorum among {', '.join(member['node'] for member in etcd['members'])}"
    if not any(member["healthy"] for member in etcd["members"]):
        return "has its quorum, as the API answers; its members could not be asked"
    return f"{_health(etcd['members'], 'members')}; {etcd['may_fail'] or 'no'} more may fail"


def _health(things: Sequence[Report], kind: str) -> str:
    down = [each["node"] for each in things if not each["healthy"]]
    return f"{len(things) - len(down)} of {len(things)} {kind} healthy" + (f" (not {', '.join(down)})" if down else "")
