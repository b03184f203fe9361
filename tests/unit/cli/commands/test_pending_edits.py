import pytest

from kube_hetzner.cli.commands.pending_edits import SECRET, UNKNOWN, pending_edits
from tests.unit.cli.states import CLUSTER, CLUSTER_TYPE, IDS, ROOT, SERVER_TYPE, resources_with, server_urn, urn

MAP, CHART, STASH = "kubernetes:core/v1:ConfigMap", "kubernetes:helm.sh/v4:Chart", "pulumi:index:Stash"
PROVIDER = urn("prod-kubernetes", CLUSTER_TYPE, "pulumi:providers:kubernetes")
MINE, RECORD = urn("mine", MAP), urn("www", "dns:index:Record")


def step(op, address, old=None, new=None, **fields):
    state = {"parent": ROOT} | fields
    states = {"oldState": state | {"inputs": old or {}}, "newState": state | {"inputs": new or {}}}
    states.pop({"create": "oldState", "delete": "newState"}.get(op), None)
    return {"op": op, "urn": address, **states}


def in_kubernetes(op, address, old=None, new=None, **fields):
    return step(op, address, old, new, provider=f"{PROVIDER}::an-id", **fields)


def edits(*steps, diagnostics=()):
    return pending_edits({"steps": steps, "diagnostics": diagnostics}, CLUSTER, resources_with(IDS), ["prod-web-0"])


UNFINISHED = step("update", PROVIDER, {"kubeconfig": SECRET}, {"kubeconfig": UNKNOWN}, parent=CLUSTER)


def test_the_changed_settings_of_every_cluster_are_listed():
    diagnostics = [
        {"urn": CLUSTER, "message": "warning: These settings change:\n  - a changes.\n  - b is added.\nA footnote.\n"},
        {"urn": CLUSTER, "message": "warning: These are risks:\n  - c is off.\n"},
        {"urn": urn("green", CLUSTER_TYPE), "message": "These settings change:\n  - d is removed.\n"},
    ]
    assert edits(diagnostics=diagnostics) == ["a changes.", "b is added.", "In the cluster green, d is removed."]


@pytest.mark.parametrize("op", ["create", "update", "replace", "delete"])
def test_any_change_of_the_users_resources_is_listed(op):
    assert edits(in_kubernetes(op, MINE, dependencies=[CLUSTER])) == [f"mine ({MAP}) would be {op}d."]


def test_another_clusters_resources_are_not_taken_for_this_ones():
    other = step("create", urn("prod-2-web-0", CLUSTER_TYPE, SERVER_TYPE), parent=urn("prod-2", CLUSTER_TYPE))
    assert edits(other) == [f"prod-2-web-0 ({SERVER_TYPE}) would be created."]


def test_the_clusters_own_steps_and_the_stacks_bookkeeping_are_no_edits():
    assert not edits(
        step("create", ROOT, parent=""),
        step("update", urn("kube-hetzner-clusters", STASH)),
        step("create", server_urn("web-0"), parent=CLUSTER),
        step("read", RECORD),
        step("delete", MINE, delete=True),
    )


@pytest.mark.parametrize(
    "follower",
    [
        in_kubernetes("update", MINE, {"data": {"a": "1"}, "default": True}, {"data": {"a": "1"}}),
        in_kubernetes("update", MINE, {"data": SECRET}, {"data": {"a": "1"}}),
        in_kubernetes("delete", urn("part", CHART, MAP), parent=urn("app", CHART)),
        step("replace", RECORD, {"to": ["192.0.2.4"]}, {"to": [UNKNOWN]}, dependencies=[PROVIDER]),
        step(
            "update",
            RECORD,
            {"to": "192.0.2.4"},
            {"to": "192.0.2.9"},
            dependencies=[server_urn("web-0")],
            propertyDependencies={"to": [server_urn("web-0")]},
        ),
    ],
    ids=["no defaults", "a secret", "a chart's object", "an unknown output", "a new address"],
)
def test_what_only_follows_an_unfinished_replacement_is_no_edit(follower):
    assert edits(UNFINISHED, follower) == []


@pytest.mark.parametrize(
    "edited",
    [
        [in_kubernetes("update", MINE, {"data": {"a": "1"}}, {"data": {"a": "2"}})],
        [in_kubernetes("create", MINE)],
        [in_kubernetes("delete", MINE)],
        [step("delete", urn("app", CHART)), in_kubernetes("delete", urn("part", CHART, MAP), parent=urn("app", CHART))],
        [step("update", RECORD, {"key": SECRET}, {"key": SECRET})],
        [step("update", RECORD, {"to": "192.0.2.4", "ttl": 60}, {"to": UNKNOWN}, dependencies=[PROVIDER])],
    ],
    ids=["a value", "a new one", "a removed one", "a removed chart", "one apart from the cluster", "a removed input"],
)
def test_an_edit_is_still_found_beside_an_unfinished_replacement(edited):
    assert len(edits(UNFINISHED, *edited)) == len(edited)


def test_with_no_record_of_the_settings_the_other_servers_that_come_or_go_are_listed():
    asked, other = (
        step("create", server_urn("web-0"), parent=CLUSTER),
        step("delete", server_urn("db-0"), parent=CLUSTER),
    )
    first_record = step("create", urn("prod-settings", CLUSTER_TYPE, STASH), parent=CLUSTER)
    assert edits(asked, other, first_record) == [f"prod-db-0 ({SERVER_TYPE}) would be deleted."]
    assert edits(asked, other) == []


def test_a_long_list_is_cut_short():
    listed = edits(*(step("create", urn(f"map-{number}", MAP)) for number in range(25)))
    assert (len(listed), listed[-1]) == (21, "`pulumi preview` shows 5 more.")


def test_what_waits_for_a_first_up_that_failed_is_no_edit():
    record = step("create", urn("prod-settings", CLUSTER_TYPE, STASH), parent=CLUSTER)
    provider, mine = step("create", PROVIDER, parent=CLUSTER), in_kubernetes("create", MINE)
    assert edits(record, provider, mine, step("create", RECORD)) == ["www (dns:index:Record) would be created."]
    # A stack of the first release lacks only the record.
    assert edits(record, UNFINISHED, mine) == [f"mine ({MAP}) would be created."]
