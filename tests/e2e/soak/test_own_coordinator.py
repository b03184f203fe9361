"""A `K3sBootstrap` with three control planes, of which the first is down."""

from tests.lab import client

from .. import own_machines


def test_a_worker_leaves_and_the_credentials_change_while_the_first_control_plane_is_down(tmp_path):
    with own_machines.keys_in(tmp_path), own_machines.stack(tmp_path, "three") as cluster:
        others = {
            name: own_machines.make_server(cluster.project, name, tmp_path / "locked.pub") for name in ("heart", "hip")
        }
        client.point("k8s.three.test", others["hip"]["address"])
        cluster.change(controlPlanes=others, settings={"api": {"hostname": "k8s.three.test"}})
        earlier = cluster.outputs()["kubeconfig"]
        cluster.project.power("head", "poweroff")
        cluster.change(workers=None, settings={"api": {"credentials_generation": 1}})
        assert cluster.outputs()["kubeconfig"] != earlier
        assert set(cluster.nodes()) == {"head", "heart", "hip"}
