from kube_hetzner.settings.k3s_options import option_warnings


def test_known_options_bring_no_warning():
    cluster = {"kubelet-arg": "v=2", "helm-controller-arg": "a", "etcd-s3-proxy": "b"}
    assert list(option_warnings("k3s_config", cluster)) == []
    assert list(option_warnings("node_pools.a.k3s_config", {"selinux": True}, workers_only=True)) == []


def test_an_unknown_option_is_named_with_the_nearest_known_one():
    near, far = option_warnings("control_plane.k3s_config", {"kubelet-args": "hunter2", "zzz": 1})
    assert near.startswith("control_plane.k3s_config.kubelet-args is not an option")
    assert near.endswith("Did you mean kubelet-arg?")
    assert "hunter2" not in near
    assert far.endswith("Check its spelling.")


def test_an_option_that_would_be_refused_is_not_suggested():
    [warning] = option_warnings("k3s_config", {"node-labels": "a"})
    assert "node-label?" not in warning


def test_a_servers_option_on_workers_is_said_to_be_withheld():
    [warning] = option_warnings("node_pools.a.k3s_config", {"kine-tls": True}, workers_only=True)
    assert warning.startswith("node_pools.a.k3s_config.kine-tls is an option of control planes, so no worker gets it.")
