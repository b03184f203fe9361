import pytest
import yaml

from kube_hetzner import SettingsError
from tests.unit.graph import build

API = "kube-apiserver-arg"


def config(graph):
    return yaml.safe_load(graph["Command", "c-control-plane-0-roll"].files["config.yaml"])


def of_an_earlier_release():
    return [each for each in build({"hardening": "none"}).checkpoint if not each["urn"].endswith("default-hardening")]


def test_a_new_cluster_has_standard_on_every_node_and_keeps_it():
    graph = build({"node_pools": {"web": {}}})
    worker = graph["Command", "c-rollout"].files
    assert yaml.safe_load(worker["pools/web/config.yaml"])["protect-kernel-defaults"] is True
    assert [name for name in worker if "hardening/" in name] == ["pools/web/hardening/kernel.conf"]
    assert "audit-log-maxsize=100" in config(graph)[API]
    assert config(build({"node_pools": {"web": {}}}, state=graph.checkpoint)) == config(graph)
    assert "c-policies" not in graph.of("Command")


def test_an_older_cluster_gets_none_until_it_is_asked_for(messages):
    graph = build(state=build(state=of_an_earlier_release()).checkpoint)
    assert API not in config(graph)
    assert not any("restarts k3s" in each for each in messages)
    hardened = build({"hardening": "standard"}, state=graph.checkpoint)
    assert API in config(hardened)
    assert any("restarts k3s" in each for each in messages)
    assert config(build(state=hardened.checkpoint)) == config(graph)


@pytest.mark.parametrize("profile", ["standard", "cis"])
def test_each_file_that_an_option_names_is_sent(profile):
    graph = build({"hardening": profile})
    named = [each.partition("=/etc/rancher/k3s/")[2] for each in config(graph)[API] if "-file=" in each]
    assert len(named) == 2
    assert set(named) <= graph["Command", "c-found"].files.keys()


def test_the_policies_of_cis_go_with_it():
    graph = build({"hardening": "CIS"})
    assert graph["Command", "c-policies"].files["verb"] == "apply"
    assert build(state=graph.checkpoint)["Command", "c-policies"].files["verb"] == "delete"


def api(*flags):
    return {"k3s_config": {API: [*flags]}}


@pytest.mark.parametrize(
    ("profile", "settings", "refusal"),
    [
        ("standard", api("audit-log-path="), f"k3s_config.{API}: sets audit-log-path"),
        ("standard", api("--admission-control-config-file=/a"), "sets admission-control-config-file"),
        ("standard", api("disable-admission-plugins=A,PodSecurity"), "sets disable-admission-plugins"),
        ("standard", api("enable-admission-plugins=AlwaysPullImages"), "needs NodeRestriction in that list"),
        ("standard", {"k3s_config": {"protect-kernel-defaults": False}}, "protect-kernel-defaults: is off"),
        (
            "standard",
            {"node_pools": {"web": {"k3s_config": {"kubelet-arg": "tls-cipher-suites=TLS_RSA_WITH_AES_128_CBC_SHA"}}}},
            "node_pools.web.k3s_config.kubelet-arg: sets tls-cipher-suites",
        ),
        (
            "standard",
            {
                "node_setup": {
                    "files": {"/etc/sysctl.d/9.conf": {"content": "# kernel.panic=1\r\nvm/overcommit_memory = 2\r\n"}}
                }
            },
            "node_setup.files./etc/sysctl.d/9.conf: sets vm.overcommit_memory to 2",
        ),
        (
            "standard",
            {"node_setup": {"commands": "sysctl -w kernel.panic=0"}},
            "node_setup.commands: sets kernel.panic to 0",
        ),
        ("cis", api("enable-admission-plugins=NodeRestriction"), "needs NodeRestriction and EventRateLimit"),
        ("cis", api("service-account-extend-token-expiration"), "needs that to be false"),
        ("cis", {"k3s_config": {"kubelet-arg": "pod-max-pids=-1"}}, "sets pod-max-pids"),
        ("cis", {"k3s_config": {"disable-network-policy": True}}, "disable-network-policy: is on"),
    ],
)
def test_a_contradiction_is_refused_by_name_and_stands_where_no_profile_is_named(profile, settings, refusal):
    with pytest.raises(SettingsError) as raised:
        build({"hardening": profile, **settings})
    [problem] = raised.value.problems
    assert refusal in ": ".join(problem)
    assert build(settings).of("Server")


def test_an_option_that_tunes_a_control_takes_the_place_of_ours():
    flags = config(build({"hardening": "cis", **api("audit-log-path=-", "audit-policy-file=/own.yaml")}))[API]
    assert [each for each in flags if each.startswith(("audit-log-path", "audit-policy"))] == [
        "audit-log-path=-",
        "audit-policy-file=/own.yaml",
    ]
