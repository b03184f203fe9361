"""An upgrade to a version that has removed a flag or an API which is in use."""

import pytest

OLD, NEW = "v1.36.7+k3s1", "v1.37.2+k3s1"
API = "ipaddresses.v1beta1.networking.k8s.io"  # The lab's real API server says that 1.37 removes it.


@pytest.fixture(scope="module")
def cluster(new_cluster):
    beta = {"kube-apiserver-arg": ["runtime-config=networking.k8s.io/v1beta1=true"]}
    cluster = new_cluster("removals", k3sVersion=OLD, controlPlane={"count": 3}, k3sConfig=beta)
    cluster.change()
    return cluster


def test_a_flag_is_refused_by_name(cluster):
    refusal = cluster.preview(fails=True, k3sVersion=NEW, k3sConfig={"kubelet-arg": ["containerd=/run/own.sock"]})
    assert "k3s_config.kubelet-arg: has the flag containerd, which k3s 1.37 has removed" in refusal
    assert "no longer has" not in refusal


def test_an_api_that_only_another_control_plane_has_served_stops_it_before_any_restart(cluster):
    cluster.on("control-plane-2", f"k3s kubectl get {API}")
    before = cluster.k3s_processes()
    assert f"nothing was restarted. Kubernetes 1.37 no longer has {API}" in cluster.change(k3sVersion=NEW, fails=True)
    assert cluster.k3s_processes() == before


def test_the_preview_refuses_it_too_and_there_is_a_way_past(cluster):
    cluster.kubectl("get", API)
    assert f"k3s_version: Kubernetes 1.37 no longer has {API}" in cluster.preview(fails=True)
    cluster.change(ignoreRemoved=[API])
    assert set(cluster.versions().values()) == {NEW}
