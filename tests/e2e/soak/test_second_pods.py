"""The CSI controller goes from two pods to one, whose node is still taken by an old pod that is slow to end."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

from tests.lab.waiting import eventually

from ..cluster import is_ready


def test_the_lone_pod_starts_as_soon_as_the_old_one_has_gone(new_cluster):
    cluster = new_cluster("shrinking", nodePools={"web": {}})
    cluster.change()

    def controllers():
        return cluster.get("pods", "--namespace=kube-system", "--selector=app.kubernetes.io/component=controller")

    def set_finalizers(pods, finalizers):
        for pod in pods:
            patch = json.dumps({"metadata": {"finalizers": finalizers}})
            cluster.kubectl("patch", "pod", pod["metadata"]["name"], "--namespace=kube-system", "--patch", patch)

    old = controllers()
    set_finalizers(old, ["example.com/slow"])
    with ThreadPoolExecutor() as threads:
        up = threads.submit(cluster.change, nodePools={"web": {"taints": ["own:NoSchedule"]}})
        eventually(
            lambda: any("didn't satisfy existing pods anti-affinity" in json.dumps(each) for each in controllers()), 240
        )
        time.sleep(30)  # The `up` changes the Nodes too, and each such change has the scheduler try again.
        set_finalizers(old, None)
        eventually(lambda: [*map(is_ready, controllers())] == [True], 60)
        up.result()
