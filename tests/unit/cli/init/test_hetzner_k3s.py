"""`kube-hetzner init --from`, with configurations of hetzner-k3s."""

import codecs
import copy

import pytest
import yaml

from tests.lab.stack import deep_merge
from tests.unit.settings.test_refusals import ALIASES

from .test_init import KEY, files_in, refusal, resources_of, run_init, settings_in, unwrapped

TOKEN = "Tk" * 32
SMALL = f"""\
---
hetzner_token: {TOKEN}
cluster_name: shop
kubeconfig_path: ./kubeconfig
k3s_version: v1.35.0+k3s1
masters_pool:
  instance_type: cpx22
  instance_count: 3 # Drei für den Fall der Fälle.
  locations: [hel1, fsn1, nbg1]
worker_node_pools:
- name: web
  instance_type: cpx32
  instance_count: 2
  location: hel1
  labels:
  - {{key: example.com/tier, value: 010}}
  - {{key: version, value: 1.10}}
  - {{key: spot, value: no}}
"""
BASE = yaml.load(SMALL, yaml.BaseLoader)
POOL = {"name": "web", "instance_type": "cpx32"}


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "new"


@pytest.fixture
def old(tmp_path):
    """The flag for a file with this content, or for the small one with these changes."""

    def write(content=None, **changes):
        file = tmp_path / "cluster.yaml"
        file.write_bytes(content or yaml.safe_dump(deep_merge(copy.deepcopy(BASE), changes)).encode())
        return "--from", file

    return write


def left_out(output):
    return unwrapped(output.partition("were not carried over:")[2].partition("\n\n")[0])


def test_a_small_cluster_with_the_other_tools_defaults(shop, old):
    output = run_init(shop, *old(SMALL.encode()))
    labels = {"example.com/tier": "010", "version": "1.10", "spot": "no"}
    locations = ["hel1", "fsn1", "nbg1"]
    assert settings_in(shop, "prod") == {
        "name": "shop-prod",
        "location": "hel1",
        "k3sVersion": "v1.35.0+k3s1",
        "controlPlane": {"count": 3, "serverType": "cpx22", "locations": locations, "schedulable": False},
        "nodePools": {"web": {"count": 2, "serverType": "cpx32", "location": "hel1", "labels": labels}},
        "network": {"podCidr": "10.244.0.0/16", "encrypt": True},
        "firewall": {"sshSources": ["0.0.0.0/0"], "apiSources": ["0.0.0.0/0"]},
        "addons": {"traefik": {"enabled": False}},
        "k3sConfig": {"disable": ["metrics-server"]},
        "registries": {"embeddedMirror": True},
        "backups": {"schedule": "0 * * * *", "retention": 24},
        "protect": True,
        "protectAtHetzner": True,
    }
    assert "prod is a new cluster" in output
    assert [len(resources_of(shop, stack).of("Server")) for stack in ("dev", "prod")] == [1, 5]


def test_a_large_configuration_builds(shop, old, tmp_path, hetzner):
    (tmp_path / "id.pub").write_text(KEY)
    burst = {"name": "Big_Burst", "instance_type": "ccx23", "instance_count": 9, "additional_packages": []}
    burst["autoscaling"] = {"enabled": True, "min_instances": 1, "max_instances": 4}
    burst["taints"] = [{"key": "a", "value": "b"}, {"key": "c", "value": ":NoExecute"}]
    rules = [{"port": 80, "source_ips": ["0.0.0.0/0"]}, {"protocol": "icmp", "source_ips": ["192.0.2.0/24"]}]
    rules += [{"protocol": "udp", "description": "All", "source_ips": ["192.0.2.1/32"]}]
    networking = {
        "ssh": {"public_key_path": str(tmp_path / "id.pub"), "port": 22, "use_agent": False},
        "allowed_networks": {"ssh": ["192.0.2.0/24"], "custom_firewall_rules": rules},
        "private_network": {"enabled": True, "subnet": "10.7.0.0/16", "existing_network_name": ""},
        "cni": {"mode": "cilium", "encryption": False},
        "node_port_range": "30000-30100",
    }
    flag = old(
        worker_node_pools=[POOL, burst],
        networking=networking,
        image="debian-12",
        autoscaling_image="debian-13",
        additional_packages=["htop"],
        additional_post_k3s_commands=["echo 'a: b' # ${HOME}\necho done"],
        kube_api_server_args=["service-account-max-token-expiration=1h"],
        cluster_autoscaler_args=["--expander=least-waste"],
        addons={"traefik": {"enabled": True}, "cluster_autoscaler": {"scan_interval": "1m"}},
        create_load_balancer_for_the_kubernetes_api=True,
        api_server_hostname="k8s.example.com",
        k3s_upgrade_concurrency=2,
    )
    output = run_init(shop, *flag, hetzner=hetzner)
    prod = settings_in(shop, "prod")
    assert left_out(output).count("- ") == 2  # The token, and the kubeconfig's path.
    assert prod["nodePools"]["big-burst"] == {
        "autoscale": {"min": 1, "max": 4},
        "serverType": "ccx23",
        "location": "fsn1",
        "image": "debian-13",
        "maxUnavailable": 2,
        "taints": ["a=b:NoSchedule", "c=:NoExecute"],
    }
    assert prod["nodeSetup"] == {"packages": ["htop"], "postCommands": ["echo 'a: b' # ${HOME}\necho done"]}
    ports = [rule.get("port") for rule in prod["firewall"]["extraRules"]]
    assert ports == ["30000-30100", "30000-30100", "80", None, "1-65535"]
    assert prod["addons"]["autoscaler"]["values"]["extraArgs"] == {"scan-interval": "1m", "expander": "least-waste"}
    assert prod["api"] == {"loadBalancer": True, "tlsSans": ["k8s.example.com"]}
    assert prod["ssh"] == {"authorizedKeys": [KEY]}
    assert settings_in(shop, "dev")["firewall"]["sshSources"] == ["192.0.2.0/24"]
    assert [len(resources_of(shop, stack).of("Server")) for stack in ("dev", "prod")] == [1, 4]


@pytest.mark.parametrize(
    ("changes", "listed"),
    [
        ({"image": "rocky-9"}, "image: 'rocky-9' is not an Ubuntu or Debian image"),
        ({"image": 1234, "snapshot_os": "microos"}, "snapshot_os, image: Nodes run Ubuntu or Debian"),
        ({"masters_pool": {"instance_type": "cx22"}}, "Hetzner sells no cx22 in"),
        ({"masters_pool": {"instance_cuont": 5}}, "masters_pool.instance_cuont: init knows no such setting"),
        ({"addons": {"longhorn": {"enabled": True}}}, "addons.longhorn: init knows no such setting"),
        ({"addons": {"servicelb": {"enabled": True}}}, "addons.servicelb.enabled: "),
        ({"networking": {"ssh": {"port": 2222}}}, "networking.ssh.port: SSH stays on port 22"),
        ({"networking": {"ssh": {"public_key_path": "./gone.pub"}}}, "public_key_path: No public key could be read"),
        ({"networking": {"cni": {"cilium": {"hubble_enabled": True}}}}, "networking.cni.cilium.hubble_enabled: "),
        ({"networking": {"allowed_networks": {"custom_firewall_rules": [{"direction": "out"}]}}}, "rules[0]: There"),
        (
            {"networking": {"public_network": {"ipv4": False}, "node_port_range": 30000}},
            "node_port_range: opens nothing",
        ),
        ({"additional_pre_k3s_commands": ["true", "reboot"]}, "additional_pre_k3s_commands[1]: runs `reboot`"),
        ({"worker_node_pools": [POOL | {"labels": [{"key": "a.b/c", "value": "x y"}]}]}, "pools[0].labels[0]: 'x y'"),
        ({"worker_node_pools": [POOL | {"taints": [{"key": "a"}]}]}, "taints[0]: It lacks its key or its value"),
        ({"protect_against_deletion": False}, "protect_against_deletion: prod is always written with protect"),
    ],
)
def test_what_cannot_be_carried_over_is_listed_and_the_rest_builds(shop, old, hetzner, changes, listed):
    assert listed in left_out(run_init(shop, *old(**changes), hetzner=hetzner))
    assert listed in unwrapped((shop / "Pulumi.prod.yaml").read_text().replace("\n#", " "))
    assert resources_of(shop, "prod").of("Server")


def test_the_keys_and_defaults_of_earlier_releases(shop, old):
    flag = old(
        masters_pool={"locations": None, "location": "nbg1"},
        worker_node_pools=[POOL | {"post_create_commands": ["echo web"]}],
        post_create_commands=["echo all"],
        ssh_allowed_networks=["192.0.2.0/24"],
        private_network_subnet="10.7.0.0/16",
        ssh_port=2222,
    )
    assert "- ssh_port: SSH stays on port 22" in left_out(run_init(shop, *flag))
    prod = settings_in(shop, "prod")
    assert (prod["location"], prod["firewall"]["sshSources"]) == ("nbg1", ["192.0.2.0/24"])
    assert prod["network"] == {"cidr": "10.7.0.0/16", "podCidr": "10.244.0.0/16", "encrypt": False}
    assert (prod["api"], "registries" in prod) == ({"loadBalancer": True}, False)
    commands = [nodes["nodeSetup"]["commands"] for nodes in (prod["controlPlane"], prod["nodePools"]["web"])]
    assert commands == [["echo all"], ["echo web"]]


def test_a_limit_on_the_api_is_kept_in_place_of_a_load_balancer(shop, old):
    limit = {"allowed_networks": {"api": ["192.0.2.0/24"]}}
    output = run_init(shop, *old(networking=limit, create_load_balancer_for_the_kubernetes_api=True))
    assert "would open the API to everyone" in left_out(output)
    assert settings_in(shop, "prod")["firewall"]["apiSources"] == ["192.0.2.0/24"]
    assert "api" not in settings_in(shop, "prod")


def test_a_lone_master_gets_no_load_balancer(shop, old):
    lone = {"instance_count": 1, "locations": ["hel1"]}
    assert "lone master" in left_out(
        run_init(shop, *old(masters_pool=lone, create_load_balancer_for_the_kubernetes_api=True))
    )
    assert "api" not in settings_in(shop, "prod")


def test_access_by_private_addresses_stays_private(shop, old):
    networking = {"ssh": {"use_private_ip": True}, "allowed_networks": {"ssh": ["10.0.0.0/16"], "api": ["10.0.0.0/16"]}}
    output = run_init(shop, *old(networking=networking, create_load_balancer_for_the_kubernetes_api=True))
    assert "needs a way into it from the first run on" in unwrapped(output)
    for stack, api in {"dev": {"private": True}, "prod": {"private": True, "loadBalancer": True}}.items():
        settings = settings_in(shop, stack)
        assert (settings["network"]["privateSsh"], settings["api"], "firewall" in settings) == (True, api, False)
        rules = [rule for each in resources_of(shop, stack).of("Firewall").values() for rule in each.inputs["rules"]]
        assert [rule["protocol"] for rule in rules] == ["icmp"]


def test_an_autoscaled_pool_gets_what_its_old_nodes_had(shop, old):
    def lists(word):
        keys = ("additional_packages", "additional_pre_k3s_commands", "additional_post_k3s_commands")
        return {key: [word] for key in keys}

    own = lists("own") | {"image": "ubuntu-22.04"}
    burst = POOL | own | {"name": "burst", "autoscaling": {"enabled": True, "max_instances": 2}}
    output = run_init(shop, *old(worker_node_pools=[POOL | own, burst], image="debian-12", **lists("all")))
    prod = settings_in(shop, "prod")
    web, burst = prod["nodePools"]["web"], prod["nodePools"]["burst"]
    assert (prod["image"], web["image"], "image" in burst, "nodeSetup" in prod) == (
        "debian-12",
        "ubuntu-22.04",
        False,
        False,
    )
    assert web["nodeSetup"] == {"packages": ["own"], "commands": ["own"], "postCommands": ["own"]}
    assert burst["nodeSetup"] == {"packages": ["all"], "commands": ["all"], "postCommands": ["own", "all"]}
    for key in ("image", "additional_packages", "additional_pre_k3s_commands"):
        assert f"worker_node_pools[1].{key}" in left_out(output)


ROUTES = [
    "ip route add default via 10.7.0.1",
    "sleep 1\nip -4 r replace 0.0.0.0/0 via 10.7.0.1",
    "route add default gw a",
]
INTERFACES = [
    "echo Gateway=10.7.0.1 >>/etc/systemd/network/20-private.network",
    "systemctl restart systemd-networkd",
    "apt-get remove -y hc-utils",
    "ifdown ens10",
    "echo nameserver 192.0.2.53 >/etc/resolv.conf",
]
OTHERS = ["ip route add 172.20.0.0/16 via 10.7.0.1", "ip route add default via 10.7.0.1 table 7", "sysctl -p"]


@pytest.mark.parametrize(("is_public", "kept"), [(False, OTHERS), (True, INTERFACES + OTHERS)])
def test_commands_that_would_undo_our_network_are_left_out(shop, old, is_public, kept):
    networking = {"public_network": {"ipv4": is_public}}
    output = run_init(shop, *old(networking=networking, additional_pre_k3s_commands=ROUTES + INTERFACES + OTHERS))
    assert settings_in(shop, "prod")["nodeSetup"] == {"commands": kept}
    assert "additional_pre_k3s_commands[0], " in left_out(output)
    assert "which kube-hetzner does itself" in left_out(output)


def test_a_script_stays_readable(shop, old):
    script = ["if true; then ", f"\techo 'größer: {'a long line ' * 12}'", "fi"]
    run_init(shop, *old(additional_post_k3s_commands=["\n".join(script)]))
    assert "    - |-\n" + "".join(f"      {line}\n" for line in script) in (shop / "Pulumi.prod.yaml").read_text()


def test_traefik_runs_on_the_control_planes_if_every_worker_is_autoscaled(shop, old):
    pool = POOL | {"autoscaling": {"enabled": True, "max_instances": 2}}
    run_init(shop, *old(worker_node_pools=[pool], addons={"traefik": {"enabled": True}}))
    assert settings_in(shop, "prod")["ingress"] == {"pools": ["control-plane"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"networking": {"allowed_networks": {"ssh": ["my-office"]}}}, "networking.allowed_networks.ssh: 'my-office'"),
        ({"networking": {"allowed_networks": {"api": []}}}, "networking.allowed_networks.api: is empty"),
        ({"networking": {"allowed_networks": {"ssh": ["10.0.0.0/8"]}}}, "allowed_networks.ssh: has no public IPv4"),
        ({"ssh_allowed_networks": ["my-office"]}, " ssh_allowed_networks: 'my-office'"),
        ({"cluster_name": "s" * 40}, "You can give another with --name"),
        ({"masters_pool": {"instance_count": 2}}, "masters_pool.instance_count: is 2, but etcd needs an odd number"),
        ({"masters_pool": {"instance_count": "3.5"}}, "masters_pool.instance_count must be a whole number"),
        ({"worker_node_pools": [POOL | {"location": "ash"}]}, "worker_node_pools[0].location: ash is in us-east"),
        ({"worker_node_pools": [POOL, POOL | {"name": "WEB"}]}, "Rename one of the two"),
        ({"worker_node_pools": [{"name": "web"}]}, "worker_node_pools[0].instance_type is missing"),
        ({"networking": TOKEN}, "networking must be a mapping"),
        ({"masters_pool": {"locations": [TOKEN]}}, "masters_pool.locations holds one of the file's secrets"),
        ({"schedule_workloads_on_masters": "maybe"}, "must be true or false"),
        ({"masters_pool": None}, "is not a configuration of hetzner-k3s: it has no masters_pool"),
    ],
)
def test_what_would_make_another_or_a_more_open_cluster_is_refused(shop, old, changes, message):
    refused = refusal(shop, *old(**changes))
    assert message in refused
    assert TOKEN.lower() not in refused.lower()


def test_no_secret_reaches_a_file_or_the_screen(shop, old):
    commands = [
        "tailscale up --authkey hunter2",
        "export DB_PASSWORD=hunter2",
        "curl -u me:hunter2 https://a.example",
        "curl -H 'Authorization: Bearer hunter2' https://a.example",
        "git clone https://hunter2@a.example/x",
        "echo root:hunter2 | chpasswd",
        "docker login -p hunter2",
        "mc alias set x hunter2-access",
        f"echo {'hunter2' * 5} > /etc/x",
        "apt-get update",
    ]
    registries = "mirrors:\n  a.io: {endpoint: ['https://me:hunter2@m.example']}\n  '*':\n"
    registries += "configs:\n  a.io: {auth: {username: me, password: hunter2}, tls: {insecure_skip_verify: true}}\n"
    s3 = {"s3_enabled": True, "s3_endpoint": "https://me:hunter2@s3.example", "s3_bucket": "snapshots"}
    s3 |= {"s3_access_key": "hunter2-access", "s3_secret_key": "hunter2-secret"}
    flag = old(
        datastore={"mode": "external", "external_datastore_endpoint": "postgres://me:hunter2@db", "etcd": s3},
        worker_node_pools=[POOL, {"name": "metal", "external": {"robot_password": "hunter2"}}],
        addons={"embedded_registry_mirror": {"private_registry_config": registries}},
        additional_pre_k3s_commands=commands,
        kube_api_server_args=["oidc-client-secret=hunter2"],
        cluster_autoscaler_args=["--token=hunter2"],
        **{"hetzner_token:hunter2": "x"},
    )
    output = run_init(shop, *flag)
    for text in (output, *map(bytes.decode, files_in(shop).values())):
        assert "hunter2" not in text
        assert TOKEN not in text
    prod = settings_in(shop, "prod")
    assert prod["nodeSetup"] == {"commands": ["apt-get update"]}
    assert prod["registries"]["configs"] == {"a.io": {"tls": {"insecureSkipVerify": True}}}
    for path in ("hetzner_token", "commands[8]", "s3_secret_key", "worker_node_pools[1]", "configs.a.io.auth"):
        assert path in left_out(output)
    assert "pulumi config set --stack prod --path backups.s3.bucket snapshots\n" in output


def test_text_from_the_old_file_cannot_leave_a_comment(shop, old):
    pool = POOL | {"labels": [{"key": "a\x1b\x07\nconfig: 1", "value": "b"}]}
    assert "\x1b" not in run_init(shop, *old(worker_node_pools=[pool]))
    assert settings_in(shop, "prod")["nodePools"].keys() == {"web"}


@pytest.mark.parametrize(
    "content",
    [
        SMALL.encode("utf-8-sig"),
        SMALL.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + SMALL.encode("utf-16-be"),
        f"{SMALL}---\n".encode(),
        SMALL.replace("- name: web", "- <<: {name: web, location: fsn1}").encode(),
    ],
    ids=["bom", "windows", "big-endian", "trailing-dashes", "merge-key"],
)
def test_files_as_people_save_them(tmp_path, old, content):
    run_init(tmp_path / "plain", *old(SMALL.encode()))
    run_init(tmp_path / "other", *old(content))
    assert files_in(tmp_path / "other") == files_in(tmp_path / "plain")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SMALL.encode("cp1252"), "Save it as UTF-8"),
        (SMALL.replace("hetzner_token: ", "hetzner_token: @").encode(), "Line 2 of"),
        (f"{SMALL}\xa0\xa0image: debian-13\n".encode(), "has a non-breaking space"),
        (f"{SMALL}worker_node_pools: []\n".encode(), "repeats a key"),
        ((SMALL * 2).encode(), "holds 2 YAML documents"),
        (f"{SMALL}{ALIASES}".encode(), "has too many aliases"),
        (f"{SMALL}#".encode() + b" " * 2**23, "is larger than 8 MiB"),
    ],
    ids=["windows-1252", "broken", "pasted", "repeated", "two", "aliases", "large"],
)
def test_a_file_that_cannot_be_read_names_the_cause_and_quotes_nothing(shop, old, content, message):
    refused = refusal(shop, *old(content))
    assert message in refused
    assert TOKEN[:8] not in refused
