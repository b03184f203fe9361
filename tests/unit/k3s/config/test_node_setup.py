import pytest

from kube_hetzner.k3s.config.node_setup import read_by_k3s
from kube_hetzner.settings.checks.kubelet import kubelet_clashes
from kube_hetzner.settings.model import File


def test_p2_the_files_that_k3s_reads():
    configuration = "- audit-policy-file=/etc/audit.yaml\n- admission=/etc/admit.yaml\n- config-dir=/etc/kubelet.d/\n"
    read = {"/etc/audit.yaml": "", "/etc/admit.yaml": "path: /opt/rules", "/opt/rules": "", "/etc/kubelet.d/a.conf": ""}
    read["/var/lib/rancher/k3s/agent/etc/containerd/config.toml.tmpl"] = ""
    others = {
        "/etc/audit": "",
        "/audit.yaml": "/etc/motd",
        "/etc/motd": "",
        "/var/lib/rancher/k3s/server/manifests/a": "",
    }
    assert read_by_k3s(read | others, configuration) == read


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["config=/etc/kubelet.yaml"], ["evictionHard in /etc/kubelet.yaml has no effect"]),
        (["eviction-hard=memory.available<1Gi"], ["Add nodefs.available<5%,imagefs.available<5% to it"]),
        (["config=/etc/kubelet.yaml", "eviction-hard=nodefs.available<9%,imagefs.available<9%"], []),
        (["max-pods=50"], []),
    ],
)
def test_p6_a_clash_with_our_flags_for_the_kubelet_is_named(arguments, said):
    files = {"/etc/kubelet.yaml": File(content="# kubeReserved: {}\nevictionHard:\n  memory.available: 1Gi\n")}
    warnings = kubelet_clashes([{"kubelet-arg": arguments}], files)
    assert all(words in warning for words, warning in zip(said, warnings, strict=True))
