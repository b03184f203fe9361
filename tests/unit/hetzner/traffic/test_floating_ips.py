"""Floating IPs: ordered by the cluster, or found in the stand-in API."""

import functools
import subprocess

import pulumi
import pytest

from kube_hetzner import K3sCluster, SettingsError
from kube_hetzner.hetzner.traffic.floating_ips import unassign_from
from tests.archives import SCRIPTS
from tests.unit.graph import build, run, stash


def order(api, location="fsn1", name="theirs", **labels):
    body = {"name": name, "type": "ipv4", "home_location": location, "labels": labels}
    return api.call("POST", "floating_ips", body)["floating_ip"]


def test_the_users_address_is_assigned_and_is_no_resource_of_ours(api):
    address = order(api)
    graph = build({"ingress": {"floating_ip": address["ip"]}, "node_pools": {"web": {}}})
    assert not graph.of("FloatingIp")
    assert graph["FloatingIpAssignment", "c-ingress-address"].inputs["floatingIpId"] == address["id"]
    assert graph["Command", "c-rollout"].files["pools/web/floating-ips"] == f"{address['ip']}\n"
    assert "floating-ips" not in graph["Command", "c-control-plane-0-join"].files


@pytest.mark.parametrize(
    ("theirs", "message"),
    [
        (None, "this project has no Floating IP 198.18.0.1"),
        ({"location": "ash"}, "is in us-east, and the cluster in eu-central"),
        ({"kube-hetzner/owner": "ours"}, "naming it would delete it"),
    ],
)
def test_an_address_that_will_not_do_is_refused_before_anything_is_bought(api, theirs, message):
    registered = []
    if theirs:
        order(api, **theirs)
    with pytest.raises(SettingsError, match=f"api.floating_ip: .*{message}"):
        build(
            {"api": {"floating_ip": "198.18.0.1"}},
            state=[stash("c-owner", "ours")],
            before_registering=lambda _, request: registered.append(request.type),
        )
    assert not [kind for kind in registered if kind.startswith("hcloud:")]


def test_taking_an_address_from_another_server_is_told(api, messages):
    address = order(api)
    server = api.call("POST", "servers", {"name": "old", "server_type": "cx23", "image": "debian-13"})["server"]["id"]
    api.act(f"floating_ips/{address['id']}/actions/assign", {"server": server})
    build({"api": {"floating_ip": address["ip"]}})
    assert any(f"takes {address['ip']} from the server {server}" in message for message in messages)


def test_protection_moves_from_the_node_to_its_addresses():
    graph = build({"api": {"floating_ip": True}, "ingress": {"floating_ip": True}, "protect": True})
    assert [address.request.protect for address in graph.of("FloatingIp").values()] == [True, True]
    assert not graph["Server", "c-control-plane-0"].request.protect


def releases(graph):
    return {name for name, step in graph.of("Command").items() if step.inputs.get("delete") == "release_floating_ip"}


def test_the_users_address_is_unassigned_by_a_step_that_looks_at_its_server_and_ours_by_the_provider(api):
    graph = build({"api": {"floating_ip": order(api)["ip"]}, "ingress": {"floating_ip": True}})
    users, ours = (graph["FloatingIpAssignment", f"c-{path}-address"] for path in ("api", "ingress"))
    assert (users.request.retainOnDelete, ours.request.retainOnDelete) == (True, False)
    [step] = releases(graph)
    assert step in graph.waits_for(users)
    assert "c-control-plane-0" in graph.waits_for(graph["Command", step])


def test_an_address_that_stays_in_the_settings_keeps_its_step_wherever_and_however_it_is_given(api):
    first, second = (order(api, name=name)["ip"] for name in ("first", "second"))
    before = releases(build({"api": {"floating_ip": first}, "ingress": {"floating_ip": second}}))
    after = run(lambda: K3sCluster("c", {"ingress": {"floating_ip": pulumi.Output.secret(first)}}))
    assert releases(after) == releases(build({"api": {"floating_ip": first}})) < before


def test_every_pool_learns_of_the_clusters_addresses_and_that_alone_runs_no_roll():
    def graph_with(state=None, **ingress):
        return build({"node_pools": {"old": {}, "new": {}}, "ingress": {"pools": ["new"], **ingress}}, state=state)

    without = graph_with()
    graph = graph_with(without.checkpoint, floating_ip=True)
    rollout = graph["Command", "c-rollout"].files
    assert rollout["pools/old/all-floating-ips"] == rollout["pools/new/floating-ips"]
    assert "all-floating-ips" in graph_with(floating_ip=True)["Command", "c-control-plane-0-roll"].files
    for pool, rolls in {"control-plane": False, "old": False, "new": True}.items():
        old, new = (each["Stash", f"c-{pool}-scripts"].inputs for each in (without, graph))
        assert (old != new) == rolls


API, INGRESS = "198.18.0.1", "198.18.0.2"
# In the place of the machine. The folder `lo` has a file for each address, and `label` is what the API answers.
MACHINE = """
    set -euo pipefail
    HOME_OF_SCRIPTS=$ROOT/home node=web-0
    ip() { if [[ $2 == delete ]]; then rm "$ROOT/lo/${3%/32}"; else touch "$ROOT/lo/${3%/32}"; fi; }
    systemctl() { [[ $1 != enable ]] || eval "$(sed -n 's/^ExecStart=//p' "$ROOT/units/${*: -1}.service")"; }
    install_timer() { touch "$ROOT/units/$1".{timer,service}; }
    as_node() { cat "$ROOT/label"; }
    pkill() { [[ -e $ROOT/traefik ]]; }
"""


class Machine:
    """Runs the functions of `lib/traffic.sh` on a folder."""

    def __init__(self, root):
        self.root = root
        for folder in ("lo", "units", "step/data"):
            (root / folder).mkdir(parents=True)

    def _call(self, function, folder, step):
        library = (SCRIPTS / "lib/traffic.sh").read_text().replace("/etc/systemd/system", f"{self.root}/units")
        script = f"ROOT={self.root} step={step}\n{MACHINE}\n{library}\n{function}"
        subprocess.run(["bash", "-c", script], cwd=self.root / folder, check=True)
        return {file.name for file in (self.root / "lo").iterdir()}

    def install(self, own, of_the_cluster, step="roll"):
        for name, addresses in {"floating-ips": own, "all-floating-ips": of_the_cluster}.items():
            file = self.root / "step/data" / name
            file.unlink(missing_ok=True)
            if addresses:
                file.write_text("".join(f"{address}\n" for address in addresses))
        return self._call("install_floating_ips", "step", step)

    def run_timer(self):
        return self._call("end_handover", "home", "roll")

    @property
    def has_timer(self):
        return any(self.root.glob("units/*.timer"))


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    assert machine.install([API, INGRESS], [API, INGRESS], step="join") == {API, INGRESS}
    return machine


def test_a_node_keeps_an_address_that_moves_until_it_has_lost_its_label_and_its_traefik(machine, tmp_path):
    assert (machine.install([API], [API, INGRESS]), machine.has_timer) == ({API, INGRESS}, True)
    assert machine.run_timer() == {API, INGRESS}, "The API does not answer."
    (tmp_path / "label").write_text("true")
    assert machine.run_timer() == {API, INGRESS}
    (tmp_path / "label").write_text("")
    (tmp_path / "traefik").touch()
    assert machine.run_timer() == {API, INGRESS}
    (tmp_path / "traefik").unlink()
    assert (machine.run_timer(), machine.has_timer) == ({API}, False)


def test_an_undone_edit_cancels_the_handover_even_if_the_timer_has_already_fired(machine, tmp_path):
    machine.install([], [API, INGRESS])
    machine.install([INGRESS], [INGRESS])
    (tmp_path / "label").write_text("")
    assert (machine.has_timer, machine.run_timer()) == (False, {INGRESS})


@pytest.mark.parametrize(("step", "of_the_cluster"), [("roll", []), ("leave", [API, INGRESS])])
def test_an_address_goes_at_once_if_the_cluster_gives_it_up_or_the_node_leaves(machine, step, of_the_cluster):
    machine.install([], [API, INGRESS])
    assert machine.install([], of_the_cluster, step) == set()
    assert not any(machine.root.glob("units/*"))


# In the place of a cluster with no member yet, whose one Node has the taint $TAINT and the pod $POD.
NEW_CLUSTER = """
    k3s() {
      case $* in
        *uninitialized*) echo "web-0 $TAINT" ;;
        *Ready*/member*) echo 'web-0 True/' ;;
        */member*) echo 'web-0 ' ;;
        *' get pods '*) echo "$POD" ;;
        *--selector*) ;;
        *) echo 'web-0 True' ;;
      esac
    }
    sleep() { SECONDS=$((SECONDS + 100)); }
"""


@pytest.mark.parametrize(
    ("generation", "taint", "pod", "complaint"),
    [
        (0, "", "web-0 False", ""),
        (1, "", "web-0 True", ""),
        (1, "", "web-0 False", "Traefik is not ready on web-0"),
        (1, "NoSchedule", "", "web-0 waits for the cloud controller"),
    ],
)
def test_a_rebuilt_cluster_gets_the_address_only_once_traefik_serves(tmp_path, generation, taint, pod, complaint):
    graph = build({"ingress": {"floating_ip": True}, "generation": generation})
    step = graph["Command", "c-g1-ingress" if generation else "c-ingress"]
    assert step.request.name in graph.waits_for(graph["FloatingIpAssignment", "c-ingress-address"])
    for folder in ("data", "lib"):
        (tmp_path / folder).mkdir()
    for name, text in (step.files | {"wanted": "web-0\n", "ingress-nodes": "web-0 {}\n"}).items():
        (tmp_path / "data" / name).write_text(text)
    for file in SCRIPTS.glob("lib/*.sh"):
        (tmp_path / "lib" / file.name).write_text(file.read_text().replace("/run/lock", str(tmp_path)))
    script = f"TAINT='{taint}' POD='{pod}'\n{NEW_CLUSTER}\nsource {SCRIPTS}/ingress.sh"
    result = subprocess.run(["bash", "-c", script], cwd=tmp_path, text=True, capture_output=True, timeout=60)
    assert (bool(result.returncode), complaint in result.stderr) == (bool(complaint), True), result.stderr


def test_the_server_that_holds_the_address_stays_open_when_its_pool_leaves_ingress():
    def firewalls(graph):
        return [len(graph["Server", f"c-web-{index}"].inputs["firewallIds"]) for index in range(2)]

    settings = {"node_pools": {"web": {"count": 2}}, "ingress": {"floating_ip": True}}
    moved = settings | {"ingress": {"floating_ip": True, "pools": ["control-plane"]}}
    first = build(settings)
    second = build(moved, state=first.checkpoint)
    assert [firewalls(graph) for graph in (first, second, build(moved, state=second.checkpoint))] == [
        [2, 2],
        [2, 1],
        [2, 1],
    ]


def test_an_address_is_taken_off_the_wanted_server_so_that_the_provider_can_assign_it(api):
    address = order(api)["id"]
    first, second = (
        api.call("POST", "servers", {"name": name, "server_type": "cx23", "image": "debian-13"})["server"]["id"]
        for name in ("first", "second")
    )
    assign = functools.partial(api.act, f"floating_ips/{address}/actions/assign", {"server": first})
    assign()
    unassign_from(api, address, second)
    with pytest.raises(OSError, match="already assigned"):
        assign()
    unassign_from(api, address, first)
    assign()
    assert api.call("GET", f"floating_ips/{address}")["floating_ip"]["server"] == first
