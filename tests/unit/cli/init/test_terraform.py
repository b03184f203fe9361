"""`kube-hetzner init --from kube.tf`: which settings the inputs of the Terraform module become."""

import json

import pytest

from .kube_tf import TOKEN, VERSION_2, VERSION_3
from .test_hetzner_k3s import left_out
from .test_init import KEY, files_in, refusal, resources_of, run_init, settings_in, unwrapped

EVERYONE = ["0.0.0.0/0", "::/0"]
OFFICE = ["192.0.2.0/24"]


def pool(name, count=1, location="fsn1", **more):
    return {"name": name, "server_type": "cx23", "location": location, "count": count, **more}


def rule(port, sources, direction="in"):
    return {"description": "A rule", "direction": direction, "protocol": "tcp", "port": port, "source_ips": sources}


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "new"


@pytest.fixture
def old(tmp_path):
    """The flag for a file with this content, or with these inputs. JSON is HCL too."""

    def write(content=None, **inputs):
        inputs = {"control_plane_nodepools": [pool("cp")], "agent_nodepools": [pool("web")]} | inputs
        lines = "".join(f"  {key} = {json.dumps(value)}\n" for key, value in inputs.items())
        (tmp_path / "kube.tf").write_text(content or f'module "cluster" {{\n{lines}}}\n')
        return "--from", tmp_path / "kube.tf"

    return write


@pytest.mark.parametrize("content", [VERSION_2, VERSION_3], ids=["2", "3"])
def test_both_versions_give_the_same_cluster_with_the_modules_defaults(shop, old, content):
    output = run_init(shop, *old(content))
    nodes = {"count": 1, "serverType": "cx23", "location": "fsn1", "k3sConfig": {"kubelet-arg": ["max-pods=120"]}}
    assert settings_in(shop, "prod") == {
        "name": "shop-prod",
        "location": "fsn1",
        "k3sVersion": "v1.35.0+k3s1",
        "controlPlane": nodes | {"schedulable": False},
        "nodePools": {"web-small": nodes | {"labels": {"example.com/tier": "web"}}},
        "firewall": {"sshSources": EVERYONE, "apiSources": EVERYONE},
        "ingress": {"loadBalancer": True, "proxyProtocol": True},
        "addons": {
            "traefik": {"redirectToHttps": True},
            "certManager": {"enabled": True},
            "csi": {"enabled": False},
            "kured": {"enabled": True},
        },
        "registries": {"mirrors": {"hub.example.com": {"endpoint": ["https://cx23.example.com"]}}},
        "protect": True,
        "protectAtHetzner": True,
    }
    assert [each.partition(":")[0] for each in left_out(output).split("- ")[1:]] == [
        "hcloud_token",
        "ssh_private_key",
        "control_plane_nodepools[1]",
    ]
    assert [len(resources_of(shop, stack).of("Server")) for stack in ("dev", "prod")] == [1, 2]


@pytest.mark.parametrize(
    ("counts", "expected"), [((1, 1, 1), ["fsn1", "nbg1", "hel1"]), ((2, 1, 0), ["fsn1", "fsn1", "nbg1"])]
)
def test_the_pools_of_control_planes_become_one(shop, old, counts, expected):
    places = zip(("fsn1", "nbg1", "hel1"), counts, strict=True)
    pools = [pool(place, count, place, labels=["all=yes", f"only={place}"]) for place, count in places]
    output = run_init(shop, *old(control_plane_nodepools=pools))
    planes = settings_in(shop, "prod")["controlPlane"]
    assert (planes["count"], planes["locations"], planes["labels"]) == (3, expected, {"all": "yes"})
    assert "control_plane_nodepools[1].labels[1]" in left_out(output)


def test_single_nodes_and_autoscaled_pools(shop, old):
    nodes = {"1": {"location": "hel1", "labels": ["b=2"]}, "20": {}}
    burst = pool("burst", None, min_nodes=1, max_nodes=4, labels={"c": "3"})
    burst["taints"] = [{"key": "d", "value": "4", "effect": "NoExecute"}]
    run_init(shop, *old(agent_nodepools=[pool("arm", None, labels=["a=1"], nodes=nodes)], autoscaler_nodepools=[burst]))
    alike = {"serverType": "cx23", "location": "fsn1"}
    assert settings_in(shop, "prod")["nodePools"] == {
        "arm-1": alike | {"count": 1, "location": "hel1", "labels": {"a": "1", "b": "2"}},
        "arm-20": alike | {"count": 1, "labels": {"a": "1"}},
        "burst": alike | {"autoscale": {"min": 1, "max": 4}, "labels": {"c": "3"}, "taints": ["d=4:NoExecute"]},
    }


def test_a_lone_node_runs_workloads_and_buys_no_load_balancer(shop, old):
    output = run_init(shop, *old(agent_nodepools=[pool("web", 0)]))
    prod = settings_in(shop, "prod")
    assert (prod["controlPlane"]["schedulable"], "ingress" in prod, "nodePools" in prod) == (True, False, False)
    assert "pulumi config set --stack prod k3sVersion VERSION" in output


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ({"firewall_ssh_source": OFFICE}, {"firewall": {"sshSources": OFFICE, "apiSources": EVERYONE}}),
        ({"firewall_kube_api_source": None}, {"firewall": {"sshSources": EVERYONE}, "api": {"private": True}}),
        ({"firewall_ssh_source": None}, {"network": {"privateSsh": True}, "api": {"private": True}}),
        (
            {"extra_firewall_rules": [rule("22", OFFICE), rule("6443", OFFICE)]},
            {"firewall": {"sshSources": OFFICE, "apiSources": OFFICE}},
        ),
        (
            {"ssh_port": 2222, "extra_firewall_rules": [rule("2222", OFFICE)]},
            {"firewall": {"sshSources": OFFICE, "apiSources": EVERYONE}},
        ),
        (
            {"extra_firewall_rules": [rule("53", EVERYONE), rule("53", OFFICE), rule("25", [], "out")]},
            {
                "firewall": {
                    "sshSources": EVERYONE,
                    "apiSources": EVERYONE,
                    "extraRules": [{"description": "A rule", "protocol": "tcp", "port": "53", "sources": OFFICE}],
                }
            },
        ),
        ({"use_control_plane_lb": True, "firewall_kube_api_source": None}, {"api": {"loadBalancer": True}}),
        ({"enable_control_plane_load_balancer": True, "firewall_kube_api_source": OFFICE}, {"api": None}),
        (
            {"use_control_plane_lb": True, "control_plane_lb_enable_public_interface": False},
            {"api": {"loadBalancer": True, "private": True}},
        ),
        ({"agent_nodepools": [pool("web", disable_ipv4=True)]}, {"network": {"privateNodes": True}}),
        ({"agent_nodepools": [pool("web", enable_public_ipv4=False)]}, {"network": {"privateNodes": True}}),
        (
            {"nat_router": {"server_type": "cax11", "location": "fsn1"}},
            {"network": {"privateNodes": True, "gatewayServerType": "cax11"}},
        ),
    ],
)
def test_who_may_connect_stays_as_narrow_as_it_was(shop, old, inputs, expected):
    run_init(shop, *old(**inputs))
    assert {key: settings_in(shop, "prod").get(key) for key in expected} == expected


@pytest.mark.parametrize(
    "inputs",
    [
        {"load_balancer_disable_public_network": True},
        {"load_balancer_enable_public_network": False},
        {"enable_klipper_metal_lb": True, "extra_firewall_rules": [rule("443", OFFICE)]},
        {"ingress_controller": "none"},
    ],
)
def test_an_ingress_that_was_not_public_does_not_become_so(shop, old, inputs):
    run_init(shop, *old(**inputs))
    graph = resources_of(shop, "prod")
    rules = [each for firewall in graph.of("Firewall").values() for each in firewall.inputs["rules"]]
    assert {each.get("port") for each in rules if EVERYONE[0] in each["sourceIps"]}.isdisjoint(["80", "443"])
    assert not graph.of("LoadBalancer")


@pytest.mark.parametrize(
    "inputs",
    [{"kured_options": {"reboot-days": "su"}}, {"kured_options": "${data.a.b}"}, {"automatically_upgrade_os": False}],
)
def test_nodes_that_did_not_reboot_at_any_time_do_not_start_to(shop, old, inputs):
    run_init(shop, *old(**inputs))
    assert "kured" not in settings_in(shop, "prod")["addons"]


@pytest.mark.parametrize(
    ("inputs", "setting"),
    [
        ({"ingress_controller": "nginx"}, "nginxCompatibility"),
        ({"traefik_provider_kubernetes_gateway_enabled": True}, "gatewayApi"),
    ],
)
def test_routes_of_ingress_nginx_and_of_the_gateway_api_go_on_being_served(shop, old, inputs, setting):
    run_init(shop, *old(**inputs))
    assert settings_in(shop, "prod")["addons"]["traefik"][setting] is True
    assert resources_of(shop, "prod").of("Release")


def test_what_is_left_out_is_listed_with_the_nearest_thing(shop, old):
    inputs = {"enable_longhorn": True, "enable_rancher": False, "ingress_controller": "haproxy", "newly_added": 1}
    inputs |= {"agent_nodepools": [pool("web", swap_size="2G")], "network_ipv4_cidr": "10.0.0.0/8"}
    said = left_out(run_init(shop, *old(**inputs, ssh_public_key=KEY, ssh_additional_public_keys=["no key"])))
    assert "enable_longhorn: The manual's recipes have Longhorn." in said
    assert "ingress_controller: Traefik takes its place" in said
    assert "agent_nodepools[0].swap_size: The nearest is nodeSetup" in said
    assert "newly_added: We have nothing like it." in said
    assert "ssh_additional_public_keys[0]: It is not an SSH public key." in said
    assert "enable_rancher" not in said
    assert settings_in(shop, "prod")["ssh"] == {"authorizedKeys": [KEY]}


def test_no_secret_is_written_or_printed(shop, old):
    password, key = "hunter2hunter2", "s3-key-s3-key"
    flag = old(
        hcloud_token=TOKEN,
        k3s_registries=f"configs: {{hub.example.com: {{auth: {{username: me, password: {password}}}}}}}",
        etcd_s3_backup={"etcd-s3-bucket": "kept", "etcd-s3-secret-key": key, "etcd-s3-folder": key},
        control_planes_custom_config={"token": "short", "etcd-expose-metrics": True},
        agent_nodepools=[pool("web", labels=[f"a={key}"], kubelet_args=[f"x={TOKEN}"])],
    )
    output = run_init(shop, *flag)
    everything = output + b"".join(files_in(shop).values()).decode()
    assert not [secret for secret in (TOKEN, password, key, "token: short") if secret in everything]
    assert "--path backups.s3.bucket kept" in output
    assert settings_in(shop, "prod")["controlPlane"]["k3sConfig"] == {"etcd-expose-metrics": True}


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"control_plane_nodepools": [pool("cp", 2)]}, "control_plane_nodepools: "),
        ({"control_plane_nodepools": [pool("cp", 0)]}, "control_plane_nodepools has no node"),
        ({"control_plane_nodepools": [pool("a", 2), pool("b", server_type="cx33")]}, "has several server types"),
        ({"agent_nodepools": [pool("a_b"), pool("a-b")]}, "comes to the same as agent_nodepools[0].name"),
        ({"agent_nodepools": [pool("web", None)]}, "agent_nodepools[0].count is missing"),
        ({"agent_nodepools": ["web"]}, "agent_nodepools[0] must be a mapping of settings. Put it in braces."),
        ({"firewall_ssh_source": ["myipv4"]}, "firewall_ssh_source: "),
    ],
)
def test_a_cluster_that_would_differ_is_refused(shop, old, inputs, message):
    assert message in unwrapped(refusal(shop, *old(**inputs)))
