"""Every hook, as a program records it under the mocks, called as Pulumi's engine would call it."""

import ast
import asyncio
import base64
import contextlib
import gzip
import hashlib
import inspect
import json
import re
import socket
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from kube_hetzner import K3sCluster, KubeHetznerError, SettingsError
from kube_hetzner.common import keys
from kube_hetzner.components.stack_clusters import stack_clusters
from kube_hetzner.engine import hooks
from kube_hetzner.engine.hooks import RECORDED, Hook, bind
from kube_hetzner.engine.state_reader import StateReader
from kube_hetzner.hetzner.api.labels import INGRESS_LABEL, OWNER_LABEL, POOL_LABEL
from kube_hetzner.hetzner.servers.hooks import ERROR_HOOK
from kube_hetzner.k3s import ssh_retries
from kube_hetzner.k3s.snapshots import snapshot_upload
from tests.lab.places import CHECKOUT
from tests.unit.graph import build, run, running_in, stash

CREATE, UPDATE, FAILURE = ["before_create"], ["before_update"], ["on_error"]
KEY = keys.new_ssh_key()
HOST = {"address": "192.0.2.7", "host_key": keys.ssh_public_key(KEY), "private_key": KEY, "private_address": "10.0.1.2"}
DEDICATED = {
    "network": {"vswitch": {"id": 1, "vlan": 4000, "cidr": "10.0.1.0/24"}},
    "node_pools": {"big": {"hosts": {"a": HOST}}},
    "ingress": {"load_balancer": True},
}
TRAEFIK = {"namespace": "traefik", "name": "traefik"}
SECRETS = "/api/v1/namespaces/traefik/secrets"
TESTED = set()


def covers(*functions):
    """Names the hooks that a test runs, each as its file and its function in the call of `Hook`."""
    TESTED.update(functions)
    return lambda test: test


async def call(hook, when, **args):
    assert list(RECORDED[hook].when) == when
    result = RECORDED[hook].run(SimpleNamespace(**{"new_inputs": {}, "old_inputs": {}} | args))
    return await result if inspect.isawaitable(result) else result


def firing(hook, when, settings=None, **options):
    """Returns a function that builds a cluster, calls the hook with the given arguments, and returns the result."""

    def fire(**args):
        async def afterwards(graph):
            graph.answer = await call(hook, when, **args)

        return build(settings, afterwards=afterwards, **options).answer

    return fire


@pytest.fixture(autouse=True)
def no_earlier_hooks():
    RECORDED.clear()


@pytest.fixture
def kubernetes(monkeypatch):
    api = Mock()
    monkeypatch.setattr("kube_hetzner.access.in_hooks.ClusterApi", lambda *_: api)
    return api


def order(api, name="server", **more):
    body = {"name": name, "server_type": "cx23", "image": "debian-13", "location": "nbg1"} | more
    return api.call("POST", "servers", body)["server"]["id"]


def read(api, kind, number):
    return api.call("GET", f"{kind}s/{number}")[kind]


def listed(number, name, labels):
    """A server for the gate's inventory."""
    return {"id": number, "name": name, "labels": labels, "server_type": "cx23", "location": "nbg1"}


def helm_record(version, status, **more):
    release = {"version": version, "info": {"status": status}, "namespace": "traefik"} | more
    data = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(release).encode())))
    return {"metadata": {"name": f"v{version}"}, "data": {"release": data}}


def test_every_hook_in_the_package_has_a_test_here():
    package = CHECKOUT / "kube_hetzner"
    made = {
        f"{source.relative_to(package)} {ast.unparse(node.args[1])}"
        for source in package.rglob("*.py")
        for node in ast.walk(ast.parse(source.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Hook"
    }
    assert made == TESTED


def test_with_an_engine_each_hook_is_registered_once_and_bound_in_order(monkeypatch):
    monkeypatch.setattr(hooks, "has_engine", lambda: True)
    monkeypatch.setattr(hooks, "ResourceHook", lambda name, _, options: [name, options and options.on_dry_run])
    monkeypatch.setattr(hooks, "ErrorHook", lambda name, _: name)
    binding = bind(Hook("a", print, CREATE + UPDATE), Hook("b", print, CREATE, True), Hook("c", print, FAILURE))
    assert (binding.before_create, binding.on_error, RECORDED) == ([["a", None], ["b", True]], ["c"], {})
    assert binding.before_update[0] is binding.before_create[0]

    longer = bind(Hook("d", print, CREATE), after=binding)
    assert ([name for name, _ in longer.before_create], longer.on_error) == (["a", "b", "d"], ["c"])
    assert len(binding.before_create) == 2


@covers("engine/state_reader.py self._note_creation")
def test_a_component_that_is_created_has_an_empty_state_and_not_a_hidden_one(monkeypatch):
    monkeypatch.setattr("kube_hetzner.engine.state_reader.has_engine", lambda: True)
    monkeypatch.setattr("kube_hetzner.engine.state_reader.wait_for", lambda _: None)
    monkeypatch.setattr(hooks, "has_engine", lambda: False)
    reader = StateReader("c")
    reader.options(None)
    [name] = RECORDED
    assert re.fullmatch(r"c-is-new-\d+", name)
    assert RECORDED[name].in_preview
    assert reader.read(Mock()).is_hidden
    asyncio.run(call(name, CREATE))
    assert not reader.read(Mock()).is_hidden


@covers("engine/stashes.py hook")
def test_an_address_that_moves_is_announced(messages):
    old, new = ({"input": json.dumps({"api_ip": address})} for address in ("192.0.2.1", "192.0.2.2"))
    firing("c-addresses", UPDATE)(old_inputs=old, new_inputs=new)
    assert messages[-1].startswith("The address api_ip (192.0.2.1) moves to 192.0.2.2.")
    assert RECORDED["c-addresses"].in_preview


def test_a_stack_file_that_has_lost_its_settings_is_refused():
    edit = {"old_inputs": {"input": "false"}, "new_inputs": {"input": "true"}}
    with pytest.raises(SettingsError, match="had settings, and now has none"):
        run(lambda: K3sCluster.from_config("c"), afterwards=lambda _: call("c-has-no-settings", UPDATE, **edit))


def test_a_renamed_cluster_is_refused():
    async def rename(_):
        await stack_clusters()._check()
        old, new = ({"input": json.dumps({name: f"K3sCluster::{name}"})} for name in "bc")
        await call("kube-hetzner-clusters", UPDATE, old_inputs=old, new_inputs=new)

    with pytest.raises(SettingsError, match="name it b again"):
        build(afterwards=rename)


@covers("hetzner/api/cleanup.py hook")
@pytest.mark.parametrize(("hook", "settings"), [("c-subnet", None), ("c-vswitch", DEDICATED)])
def test_a_leftover_subnet_is_deleted(api, hook, settings):
    network = api.call("POST", "networks", {"name": "net", "ip_range": "10.0.0.0/16"})["network"]["id"]
    for ip_range in ("10.0.0.0/24", "10.0.9.0/24"):
        subnet = {"type": "cloud", "ip_range": ip_range, "network_zone": "eu-central"}
        api.act(f"networks/{network}/actions/add_subnet", subnet)
    firing(hook, CREATE, settings)(new_inputs={"networkId": float(network), "ipRange": "10.0.0.0/24"})
    assert [each["ip_range"] for each in read(api, "network", network)["subnets"]] == ["10.0.9.0/24"]


def test_a_leftover_route_is_deleted(api):
    network = api.call("POST", "networks", {"name": "net", "ip_range": "10.0.0.0/16"})["network"]["id"]
    route = {"destination": "0.0.0.0/0", "gateway": "10.0.0.2"}
    api.act(f"networks/{network}/actions/add_route", route)
    firing("c-gateway", CREATE, {"network": {"private_nodes": True}})(new_inputs={"networkId": network, **route})
    assert read(api, "network", network)["routes"] == []


def test_a_leftover_service_is_deleted(api):
    body = {"name": "ours", "load_balancer_type": "lb11", "location": "nbg1"}
    balancer = api.call("POST", "load_balancers", body)["load_balancer"]["id"]
    for port in (6443, 80):
        service = {"protocol": "tcp", "listen_port": port, "destination_port": port, "proxyprotocol": False}
        api.act(f"load_balancers/{balancer}/actions/add_service", service)
    fire = firing("c-api-https", CREATE, {"api": {"load_balancer": True}})
    fire(new_inputs={"loadBalancerId": str(balancer), "listenPort": 6443.0})
    assert [each["listen_port"] for each in read(api, "load_balancer", balancer)["services"]] == [80]


@covers("hetzner/traffic/balancers.py lambda args: are_new.append(args.name)")
@pytest.mark.parametrize("is_new", [True, False])
def test_only_a_new_dedicated_target_gets_time_to_pass_the_checks(monkeypatch, is_new):
    pauses = []

    async def sleep(seconds):
        pauses.append(seconds)

    def create(_, request):
        if is_new and request.name == "c-ingress-host-a":
            asyncio.run(call("c-ingress-hosts", ["after_create"], name=request.name))

    monkeypatch.setattr("kube_hetzner.hetzner.traffic.balancers.asyncio", SimpleNamespace(sleep=sleep))
    build(DEDICATED, before_registering=create)
    assert pauses == [12 if is_new else 0]


@covers("hetzner/traffic/dns.py clear_leftover")
@pytest.mark.parametrize(("owner", "stays"), [("us", False), ("them", True)])
def test_a_leftover_record_is_deleted_only_if_it_is_ours(api, owner, stays):
    api.call("POST", "zones", {"name": "example.com", "mode": "primary"})
    record = {"name": "old", "type": "A", "records": [{"value": "192.0.2.9"}], "labels": {OWNER_LABEL: owner}}
    api.call("POST", "zones/example.com/rrsets", record)
    settings = {"dns": {"zone": "example.com", "names": ["www.example.com"]}}
    firing("c-dns", CREATE, settings, state=[stash("c-owner", "us")])(new_inputs={"zone": "example.com", **record})
    assert bool(api.call("GET", "zones/example.com/rrsets/old/A")) == stays


@covers("hetzner/traffic/floating_ips.py self._make_way")
def test_a_floating_ip_is_taken_off_the_server_that_is_about_to_get_it(api):
    body = {"name": "a", "type": "ipv4", "home_location": "nbg1"}
    address, server = api.call("POST", "floating_ips", body)["floating_ip"]["id"], order(api)
    api.act(f"floating_ips/{address}/actions/assign", {"server": server})
    fire = firing("c-api-address", CREATE + UPDATE, {"api": {"floating_ip": True}})
    fire(new_inputs={"floatingIpId": address, "serverId": server})
    assert read(api, "floating_ip", address)["server"] is None


@covers("hetzner/traffic/adoption.py self._clear")
def test_the_users_load_balancer_is_cleared_before_it_joins_our_network(api):
    body = {"name": "old", "load_balancer_type": "lb11", "location": "nbg1"}
    number = api.call("POST", "load_balancers", body)["load_balancer"]["id"]
    api.act(
        f"load_balancers/{number}/actions/add_service", {"protocol": "tcp", "listen_port": 9, "destination_port": 9}
    )
    fire = firing("c-ingress-takeover", CREATE, {"ingress": {"load_balancer": True, "load_balancer_id": number}})
    fire(new_inputs={"loadBalancerId": float(number)})
    assert read(api, "load_balancer", number)["services"] == []


@covers("hetzner/servers/hooks.py lambda args: review_order(args.name)")
def test_a_replacement_that_the_gate_did_not_expect_is_judged():
    state = build({"protect": True}).checkpoint
    with pytest.raises(SettingsError, match="would delete the protected Server c-control-plane-0"):
        firing("c-review", CREATE, {"protect": True}, state=state)(name="c-control-plane-0")
    assert RECORDED["c-review"].in_preview


@covers("hetzner/servers/hooks.py self._make_room")
def test_superseded_servers_leave_their_placement_group(api):
    group = api.call("POST", "placement_groups", {"name": "web", "type": "spread"})["placement_group"]["id"]
    labels, names = {POOL_LABEL: "web"}, ["c-web-0-aaaaaaa", "c-web-0-bbbbbbb"]
    servers = [listed(order(api, name, placement_group=group), name, labels) for name in names]
    firing("c-placement", CREATE, servers=servers)(name="c-web-0", new_inputs={"labels": labels})
    assert [bool(read(api, "server", each["id"])["placement_group"]) for each in servers] == [False, True]


@covers("hetzner/servers/hooks.py self._shut_down_for_a_resize")
@pytest.mark.parametrize(("wanted", "shutdowns"), [("cx33", 1), ("cx23", 0)])
def test_a_server_is_shut_down_only_for_a_resize(api, hetzner, monkeypatch, wanted, shutdowns):
    monkeypatch.setattr("kube_hetzner.hetzner.api.server_actions.SHUTDOWN_SECONDS", 0)  # No machine is there to obey.
    server = order(api)
    firing("c-shutdown", UPDATE)(id=str(server), old_inputs={"serverType": "cx23"}, new_inputs={"serverType": wanted})
    assert hetzner.cloud.requests[hetzner.token, "POST /v1/servers/ID/actions/shutdown"] == shutdowns


@covers("hetzner/servers/hooks.py self._restore_target_labels")
def test_a_load_balancers_label_that_an_update_has_dropped_is_put_back(api):
    labels = {POOL_LABEL: "web"}
    server = listed(order(api, labels=labels), "c-web-0-aaaaaaa", labels | {INGRESS_LABEL: "true"})
    firing("c-target-labels", ["after_update"], servers=[server])(id=str(server["id"]), new_outputs={"labels": labels})
    assert read(api, "server", server["id"])["labels"] == server["labels"]


@covers("hetzner/servers/hooks.py self._after_a_failure")
def test_a_refused_resize_is_explained_and_the_server_is_powered_on(api, messages):
    server = order(api)
    api.act(f"servers/{server}/actions/poweroff", {})
    failure = {"errors": ["resource_unavailable"], "failed_operation": "update", "id": str(server)}
    assert firing(f"c-{ERROR_HOOK}", FAILURE)(new_inputs={"serverType": "cx33", "location": "nbg1"}, **failure) is False
    assert read(api, "server", server)["status"] == "running"
    assert messages[-1].startswith("cx33 is sold out in nbg1.")


@covers("k3s/ssh_retries.py self._check")
def test_a_step_does_not_dial_a_server_that_is_gone():
    state, step = build().checkpoint, "c-control-plane-0-roll"
    firing("c-is-up", CREATE + UPDATE, state=state, servers=running_in(state))(name=step)
    with pytest.raises(KubeHetznerError, match="control-plane-0 has been deleted outside Pulumi"):
        firing("c-is-up", CREATE + UPDATE)(name=step)


@pytest.mark.parametrize(("step", "waits"), [("prepare", 1), ("join", 0)])
def test_only_the_first_step_on_a_new_server_waits_for_its_port(monkeypatch, step, waits):
    monkeypatch.setattr(ssh_retries, "await_open_port", wait := AsyncMock())
    state = build().checkpoint
    firing("c-is-up", CREATE + UPDATE, state=state, servers=running_in(state))(name=f"c-control-plane-0-{step}")
    assert wait.await_count == waits


def test_the_wait_for_a_port_ends_when_it_opens_and_at_its_limit():
    async def wait():
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", 0))
            await ssh_retries.await_open_port(*listener.getsockname(), seconds=0.1)
            waiting = asyncio.create_task(ssh_retries.await_open_port(*listener.getsockname(), seconds=600))
            await asyncio.sleep(0.3)
            assert not waiting.done()
            listener.listen()
            await asyncio.wait_for(waiting, 60)

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        loop.run_until_complete(wait())


@covers("k3s/ssh_retries.py after_a_failure")
@pytest.mark.parametrize(("step", "rounds", "again"), [("prepare", 4, True), ("prepare", 5, False), ("roll", 1, False)])
def test_only_a_new_server_is_dialled_again(step, rounds, again):
    errors = ["after 42 failed attempts: connection refused"] * rounds
    assert firing("c-redial", FAILURE)(name=f"c-web-0-{step}", errors=errors) is again


@covers("k3s/snapshots/snapshot_upload.py send")
def test_a_snapshots_file_is_sent_to_the_first_control_plane(monkeypatch, tmp_path):
    database = bytes(16) + (0xED0CDAED).to_bytes(4, "little") + bytes(4076)
    (file := tmp_path / "snapshot").write_bytes(database + hashlib.sha256(database).digest())
    monkeypatch.setattr(snapshot_upload, "upload", upload := Mock())
    firing("c-send-snapshot", CREATE, {"restore": {"file": str(file), "k3s_token": "a" * 64}})()
    [(sent, login, node)] = [each.args for each in upload.mock_calls]
    assert (sent.path, login.host_key, node) == (file, "ssh-ed25519 HOSTKEY", "control-plane-0")


@covers("addons/helm/hooks.py admit")
def test_traefiks_namespace_is_made_with_its_pod_security_level(kubernetes):
    kubernetes.get.return_value = None
    firing("c-pod-security", CREATE + UPDATE)(new_inputs=TRAEFIK)
    labels = {f"pod-security.kubernetes.io/{mode}": "privileged" for mode in ("enforce", "warn", "audit")}
    kubernetes.create.assert_called_once_with("/api/v1/namespaces", {"metadata": {"name": "traefik", "labels": labels}})


@covers("addons/helm/hooks.py _on_records(k3s, clear)")
def test_only_the_leftover_records_of_an_addon_are_deleted(kubernetes):
    ours = helm_record(2, "pending-install", config={"podAnnotations": {"kube-hetzner/addon": "true"}})
    kubernetes.items.return_value = [helm_record(1, "deployed"), ours]
    firing("c-helm-install", CREATE)(new_inputs=TRAEFIK)
    kubernetes.delete.assert_called_once_with(f"{SECRETS}/v2")


@covers("addons/helm/hooks.py _on_records(k3s, _prepare_an_upgrade)")
@pytest.mark.parametrize("hook", ["c-helm-upgrade", "c-charts-upgrade"])
def test_an_upgrade_keeps_claims_and_clears_a_killed_upgrade(kubernetes, hook):
    claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"
    kubernetes.items.return_value = [helm_record(1, "deployed", manifest=claim), helm_record(2, "pending-upgrade")]
    firing(hook, UPDATE)(new_inputs=TRAEFIK)
    keep = {"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}
    kubernetes.patch.assert_called_once_with("/api/v1/namespaces/traefik/persistentvolumeclaims/data", keep)
    kubernetes.delete.assert_called_once_with(f"{SECRETS}/v2")


@covers("addons/helm/hooks.py _on_records(k3s, mark)", "addons/helm/hooks.py after_a_failure")
def test_a_release_is_marked_for_its_takeover_and_unmarked_if_that_fails(kubernetes):
    async def fail_to_take_over(_):
        await call("c-charts-install", CREATE, new_inputs=TRAEFIK)
        assert await call("c-charts-failure", FAILURE, new_inputs=TRAEFIK, failed_operation="create") is False

    kubernetes.items.return_value = [helm_record(1, "superseded"), helm_record(2, "deployed")]
    build(afterwards=fail_to_take_over)
    patches = [(each.args[0], each.args[1]["metadata"]["labels"]["status"]) for each in kubernetes.patch.mock_calls]
    assert patches == [(f"{SECRETS}/v2", "uninstalled"), (f"{SECRETS}/v2", "deployed")]


@covers("addons/charts/storage_classes.py clear")
@pytest.mark.parametrize(
    ("policy", "release", "deletions"),
    [("Retain", "hcloud-csi", 1), ("Delete", "hcloud-csi", 0), ("Retain", "theirs", 0)],
)
def test_only_our_storage_class_that_must_change_is_deleted(kubernetes, policy, release, deletions):
    metadata = {"name": "hcloud-volumes", "annotations": {"meta.helm.sh/release-name": release}}
    kubernetes.items.return_value = [{"metadata": metadata, "reclaimPolicy": "Delete"}]
    firing("c-storage-classes", CREATE + UPDATE, {"addons": {"csi": {"reclaim_policy": policy}}})()
    assert kubernetes.delete.call_count == deletions


@covers("addons/helm/hooks.py make")
def test_veleros_namespace_is_made_before_its_secrets(kubernetes):
    kubernetes.get.return_value = None
    s3 = {"endpoint": "s3.test", "bucket": "b", "access_key": "a", "secret_key": "s"}
    firing("c-velero-namespace", CREATE, {"backups": {"s3": s3, "volumes": {"enabled": True}}})()
    assert kubernetes.create.call_args.args[1]["metadata"]["name"] == "velero"
