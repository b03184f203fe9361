import pulumi
import pytest
from shop import make_shop

from kube_hetzner import SettingsError
from kube_hetzner.testing import set_mocks


@pulumi.runtime.test
def test_the_workers_are_behind_a_load_balancer():
    mocks = set_mocks()
    cluster = make_shop(workers=2)

    def check(nodes):
        assert sorted(nodes) == ["control-plane-0", "web-0", "web-1"]
        assert "hcloud:index/loadBalancer:LoadBalancer" in {resource.typ for resource in mocks.resources}

    return cluster.ready.apply(lambda _: cluster.nodes).apply(check)


@pulumi.runtime.test
def test_too_many_workers_for_the_load_balancer_are_refused():
    set_mocks()
    with pytest.raises(SettingsError, match="lb11 takes 25 targets"):
        make_shop(workers=26)
