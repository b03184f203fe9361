import pytest

from kube_hetzner import HetznerAddons, K3sBootstrap, SettingsError
from kube_hetzner.common import keys
from tests.unit.graph import run

KEY = keys.new_ssh_key()
HOST_KEY = keys.ssh_public_key(KEY)
HOST = {"address": "203.0.113.1", "private_address": "10.0.0.2", "host_key": HOST_KEY, "private_key": KEY}


def bootstrap(host=None, **settings):
    return K3sBootstrap("own", {"control_planes": {"a": HOST | (host or {})}, **settings})


def test_it_needs_no_hetzner_token_or_resource(monkeypatch):
    monkeypatch.delenv("HCLOUD_TOKEN")
    assert not [each for each in run(bootstrap).resources.values() if "hcloud" in each.request.type]


def test_a_line_of_ssh_keyscan_a_key_from_windows_and_a_user_with_sudo():
    host = {"host_key": f"ssh-box {HOST_KEY}\n", "private_key": KEY.replace("\n", "\r\n"), "user": "me"}
    step = run(lambda: bootstrap(host))["Command", "own-found"].inputs
    assert (step["connection"]["hostKey"], step["connection"]["privateKey"]) == (HOST_KEY, KEY)
    assert step["create"].startswith("sudo -n ")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"host": {"host_key": None}}, "control_planes.a.host_key: is required"),
        ({"host": {"host_key": "ssh-rsa AAAAB3NzaC1yc2E"}}, "host_key: is an RSA key"),
        ({"host": {"private_key": "~/.ssh/id_ed25519"}}, "private_key: is not a private key"),
        ({"host": {"private_key": None}}, "SSH_AUTH_SOCK names no agent"),
        ({"host": {"private_address": "10.42.0.9"}}, "network.pod_cidr: holds 10.42.0.9"),
        ({"host": {"bastion": {"address": "gate"}}}, "bastion.host_key: is required"),
        ({"workers": {"b": HOST}}, "is also that of control_planes.a"),
        ({"workers": {"a": HOST | {"private_address": "10.0.0.3"}}}, "is also a control plane"),
        ({"host": {"private_address": "head.lan"}}, "not an IPv4 address"),
        ({"host": {"passphrase": 1234}}, "passphrase: must be text"),
        ({"control_planes": {}}, "odd number"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(SettingsError, match=message):
        run(lambda: bootstrap(**options))


def test_what_the_add_ons_need():
    with pytest.raises(SettingsError) as raised:
        run(lambda: HetznerAddons("own", bootstrap(schedulable=False), {}))
    assert [problem.path for problem in raised.value.problems] == ["cloud_provider", "network_id", "traefik"]


def test_traefik_alone_needs_no_hetzner_token_or_network(monkeypatch):
    monkeypatch.delenv("HCLOUD_TOKEN")
    off = {"enabled": False}
    assert set(run(lambda: HetznerAddons("own", bootstrap(), {"ccm": off, "csi": off})).of("Release")) == {
        "own-traefik"
    }


def test_the_add_ons_bring_the_crds_for_their_gateway():
    off = {"enabled": False}
    graph = run(lambda: HetznerAddons("own", bootstrap(), {"ccm": off, "csi": off, "traefik": {"gateway_api": True}}))
    assert "own-gateway-crds" in graph.waits_for(graph["Release", "own-traefik"])
    assert {"admin.key", "peers", "checksums"} <= graph["Command", "own-gateway-crds"].files.keys()
