"""What the `up` that brings a released stack to this checkout loses, under a client that never retries."""

import shutil
import time

import pytest

from tests.releases import RELEASES, unpack

from .. import load


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_stack_loses_about_as_much_in_its_upgrade_as_in_a_change_of_traefik(new_cluster, release):
    """Both stop each old pod once, so only chance tells their counts apart."""
    pools, balanced = {"web": {"count": 2}}, {"loadBalancer": True}
    cluster = new_cluster(f"noon-{release}", real_pods=True, nodePools=pools, api=balanced, ingress=balanced)
    unpack(release, cluster.folder)
    # The first release changes a balancer while Hetzner has it locked, and so needs several tries.
    assert any("error:" not in cluster.change(fails=None) for _ in range(8)), cluster.log[-1][-3000:]
    load.deploy_shop(cluster)
    with load.counting(load.page_of(cluster)) as before:
        cluster.change(addons={"traefik": {"values": {"additionalArguments": ["--log.level=WARN"]}}})
    time.sleep(load.SECONDS_TO_BE_CHECKED)
    shutil.rmtree(cluster.folder / "kube_hetzner")
    with load.counting(load.page_of(cluster)) as upgrade, load.none_fails(load.api_of(cluster)):
        cluster.change()
    assert 0 < len(upgrade.failures) < 2 * len(before.failures)
    with load.none_fails(load.page_of(cluster)):
        cluster.change(addons={"traefik": {"values": None}})
