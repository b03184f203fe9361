import json

import pytest
import yaml

from kube_hetzner import SettingsError
from kube_hetzner.program import main
from tests.lab.places import CHECKOUT

from .graph import run


def as_pulumi_hands_it_over(config):
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in config.items()}


@pytest.mark.parametrize(("stack", "servers", "balancers"), [("dev", 1, 0), ("prod", 6, 2)])
def test_the_stack_files(stack, servers, balancers):
    config = yaml.safe_load((CHECKOUT / f"stacks/Pulumi.{stack}.yaml").read_text())["config"]
    config.pop("hcloud:token", None)
    graph = run(main, config=as_pulumi_hands_it_over(config))
    assert (len(graph.of("Server")), len(graph.of("LoadBalancer"))) == (servers, balancers)


def test_a_misspelt_key_is_noticed():
    with pytest.raises(SettingsError, match=r"nodePool: is not a setting\. Did you mean node_pools"):
        run(main, config={"kube-hetzner:nodePool": "{}", "aws:region": "other packages' keys are not ours"})


def test_a_secret_in_a_charts_values_stays_one():
    config = {"kube-hetzner:addons": '{"traefik": {"values": {"hub": {"token": "x"}}}}'}
    assert not run(main, config=config)["Release", "test-traefik"].is_secret("values")
    assert run(main, config=config, secret_keys=config)["Release", "test-traefik"].is_secret("values")


def test_a_renamed_stack_must_keep_its_clusters_name():
    with pytest.raises(SettingsError, match="Set name to old"):
        run(main, stashed={"name": "old"})
    assert run(main, stashed={"name": "old"}, config={"kube-hetzner:name": "old"}).of("Server").keys() == {
        "old-control-plane-0"
    }


def test_a_stack_file_nested_beyond_what_python_can_read():
    with pytest.raises(SettingsError, match="nested more than"):
        run(main, config={"kube-hetzner:addons": '{"a": ' * 5000 + "1" + "}" * 5000})
