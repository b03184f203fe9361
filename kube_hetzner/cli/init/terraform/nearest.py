"""For an input of the module, or a key of a pool, that is not carried over: the nearest thing that we have."""

import re
from typing import Any

from ..converting.old_config import is_secret

# With these values, the old cluster is as the new one, so nothing is lost.
_AS_HERE = {
    r"enable_(longhorn|rancher|iscsid|csi_driver_smb|selinux)|disable_(kube_proxy|network_policy|ipv6)": False,
    r"(backups|floating_ip|create_kubeconfig|automatically_upgrade_(k3s|kubernetes))": False,
    r"enable_(secrets_encryption|placement_groups|kube_proxy|network_policy|public_ipv6)|hetzner_ccm_use_helm": True,
    r"kubernetes_distribution": "k3s",
}
# The first pattern that matches the start of a name counts.
_NEAREST = {
    r"hcloud_token": "It is a secret. Export it as HCLOUD_TOKEN.",
    r"(k3s|cluster)_token": "It is a secret, and the new cluster makes its own.",
    r"ssh_private_key": "Pulumi makes a key of its own, and keeps it in its state.",
    r"ssh_.*keys?|hcloud_ssh_key": "Put the public keys in ssh.authorizedKeys.",
    r".*robot_|.*vswitch": "Dedicated servers are the hosts of a pool, on network.vswitch.",
    r".*tailscale|node_transport|.*bastion|node_connection": "The nearest is network.privateSsh, with a VPN of yours.",
    r".*rke2|kubernetes_distribution": "The cluster always runs k3s.",
    r".*k3s_(channel|version|artifact)": "Set k3sVersion to an exact release.",
    r"automatically_upgrade_k|(enable_)?sys(tem)?_upgrade": "To upgrade k3s, run `kube-hetzner upgrade`.",
    r"automatically_upgrade_os": "The nearest are osUpdates and addons.kured.",
    r".*kured": "The nearest is addons.kured.",
    r".*(microos|leapmicro|selinux)|os$|os_snapshot|enabled_architectures": "Nodes run Ubuntu or Debian. See image.",
    r".*(longhorn|iscsid)|attached_volumes": "The manual's recipes have Longhorn. Claims get Hetzner's volumes.",
    r".*nginx": "The nearest is addons.traefik.nginxCompatibility. Or install ingress-nginx by charts.",
    r".*(haproxy|rancher|csi_driver_smb)": "Install it by charts.",
    r".*calico|cni_plugin": "network.cni is flannel or cilium.",
    r".*wireguard|flannel": "The nearest is network.encrypt.",
    r".*multinetwork|.*public_overlay|extra_network|network_(id|scope)": "All nodes share one network.",
    r"cilium": "The nearest are addons.cilium.values and addons.cilium.version.",
    r".*gateway_(api|enabled)": "The nearest is addons.traefik.gatewayApi.",
    r"traefik_provider": "The nearest is addons.traefik.values.",
    r"traefik_additional_ports": "The nearest is ingress.extraPorts.",
    r"traefik|ingress_": "The nearest is addons.traefik, with its values and version.",
    r".*cert_manager": "The nearest is addons.certManager, with its values and version.",
    r"hetzner_ccm": "The nearest is addons.ccm, with its values and version.",
    r".*hetzner_csi": "The nearest is addons.csi, with its values and version.",
    r"enable_local_storage": "The nearest is addons.localStorage.",
    r"cluster_autoscaler": "The nearest is addons.autoscaler, with its values and version.",
    r"(autoscaler_)?(labels|taints)|annotations": "Set it on the pool, in controlPlane or nodePools.",
    r"(hcloud|server)_labels": "The nearest is hcloudLabels.",
    r".*registr(ies|y)": "The nearest is registries.",
    r"etcd[-_]s": "The nearest is backups.",
    r"backups": "Servers are not backed up. The nearest is backups, for etcd and for volumes.",
    r".*audit": "The nearest are hardening, which keeps an audit log, and k3sConfig.",
    r"authentication_config": "Write it by nodeSetup.files, and name it in kube-apiserver-arg of k3sConfig.",
    r".*(kubelet|_exec_|exec_args|custom_config|apiserver_args|bundled_bin|kube_proxy|network_policy|metrics_server)"
    r"|cluster_dns": "The nearest is k3sConfig.",
    r"(pre|post)install|extra_(runcmd|write)|(swap|zram)_size|dns_servers|additional_k.*_environment|ssh_max": (
        "The nearest is nodeSetup, which runs on Ubuntu."
    ),
    r".*kustomi": "The nearest are manifests and charts.",
    r"kubeconfig_server|control_plane_endpoint": "Set api.hostname, once the name points at the output api_ip.",
    r"additional_tls_sans": "The nearest is api.tlsSans.",
    r"create_kubeconfig|export_values": "No such file is kept. Run `kube-hetzner kubeconfig --merge`.",
    r"(lb|load_balancer)_hostname|base_domain": "The nearest is dns.",
    r".*control_plane_(lb|load_balancer)": "The nearest are api.loadBalancer and api.loadBalancerType.",
    r"load_balancer_location|network_region": "The nearest is location, from which the network's zone follows.",
    r".*load_balancer": "The nearest are ingress.loadBalancer, ingress.loadBalancerType and ingress.pools.",
    r"floating_ip|primary_ip": "The nearest are ingress.floatingIp, and network.privateNodes for one outbound address.",
    r".*(icmp|firewall|myipv4)": "The nearest is firewall.extraRules.",
    r"restrict_outbound_traffic": "There are no outbound firewall rules.",
    r"existing_network": "A new network is made, unless you set network.existingId.",
    r"network_ipv4_cidr": "The nearest is network.cidr, which must not contain the ranges of pods and Services.",
    r"(cluster|service)_ipv4_cidr": "The nearest are network.podCidr and network.serviceCidr.",
    r".*ipv6": "A node with a public IPv4 address also has one for IPv6. Pods and Services have IPv4 alone.",
    r".*subnet|join_endpoint": "All nodes share one subnet of network.cidr.",
    r".*placement_group": "Each pool is spread over placement groups of its own.",
    r"enable_delete_protection": "prod is always written with protect and protectAtHetzner.",
    r"enable_secrets_encryption": "Secrets are always encrypted.",
    r"keep_disk": "A change of the server type replaces the nodes.",
    r"append_|use_cluster_name": "Servers are named after their cluster and pool.",
}


def nearest(key: str) -> str:
    sentence = next((sentence for pattern, sentence in _NEAREST.items() if re.match(pattern, key)), None)
    return sentence or ("It is a secret." if is_secret(key) else "We have nothing like it.")


def why_left_out(key: str, value: Any) -> str | None:
    is_as_here = any(re.fullmatch(pattern, key) and value == ours for pattern, ours in _AS_HERE.items())
    return None if is_as_here or value in ("", [], {}) else nearest(key)
