"""`networking`, and how the Kubernetes API is reached."""

from ....engine.environment import read_file
from ....settings.model import EVERYONE
from ....settings.values.ssh_keys import public_key
from ..converting.conversion import Conversion
from ..converting.old_config import Part
from ..telling import Paragraph

_ALL_OF_IPV4 = EVERYONE[0]
_NEEDS_A_WAY_IN = (
    "SSH and the API answer only inside the private network, as use_private_ip asks, so `pulumi up` needs a way into "
    "it from the first run on. Set network.existingId to the id of a network that your machine or VPN is in. To build "
    "from outside instead, turn network.privateSsh and api.private off, and put your address in firewall.sshSources."
)


def carry_networking(top: Part, new: Conversion) -> None:
    networking = top.section("networking")
    _carry_network(networking, new)
    _carry_cni(networking.section("cni"), new)
    _carry_access(top, networking, new)
    _carry_node_ports(networking, new)
    for rule in networking.section("allowed_networks").sections("custom_firewall_rules"):
        _carry_rule(rule, new)
    _carry_ssh(networking.section("ssh"), new)


def _carry_network(networking: Part, new: Conversion) -> None:
    private, public = networking.section("private_network"), networking.section("public_network")
    new.put("network.cidr", private.text("subnet"), private.path("subnet"))
    new.put("network.pod_cidr", networking.text("cluster_cidr", "10.244.0.0/16"), networking.path("cluster_cidr"))
    new.put("network.service_cidr", networking.text("service_cidr"), networking.path("service_cidr"))
    new.put("network.cluster_domain", networking.text("cluster_domain"), networking.path("cluster_domain"))
    new.put("k3s_config.cluster-dns", networking.text("cluster_dns"), networking.path("cluster_dns"))
    private.leave_out("enabled", "Nodes always share a private network.", unless=True)
    private.leave_out("existing_network_name", "A new network is made, unless you set network.existingId to its id.")

    if public.flag("ipv4", True):
        public.leave_out("ipv6", "A node with a public IPv4 address also has one for IPv6.", unless=True)
    else:
        new.put("network.private_nodes", True, public.path("ipv4"), needed=True)
        new.differs(
            "Nodes have no public address at all. One more server, the gateway, gives them NAT, and opens SSH and the "
            "API to firewall.sshSources and apiSources."
        )
        public.ignore("ipv6")
    public.leave_out("use_local_firewall", "Hetzner's firewalls are always used.", unless=False)
    public.leave_out("hetzner_ips_query_server_url", "Hetzner's firewalls are always used.")


def _carry_cni(cni: Part, new: Conversion) -> None:
    cni.leave_out("enabled", "The cluster always comes with flannel or Cilium.", unless=True)
    new.put("network.cni", cni.text("mode"), cni.path("mode"))
    new.put("network.encrypt", cni.flag("encryption", True), cni.path("encryption"))
    values = "Give Cilium's options as addons.cilium.values, and its chart's version as addons.cilium.version."
    cni.section("cilium").leave_out_the_rest(values)
    cni.leave_out("cilium_egress_gateway", values, unless=False)
    if cni.section("flannel").flag("disable_kube_proxy", False):
        new.put("k3s_config.disable-kube-proxy", True, cni.path("flannel.disable_kube_proxy"))


def has_public_nodes(top: Part) -> bool:
    return top.section("networking").section("public_network").flag("ipv4", True)


def _carry_access(top: Part, networking: Part, new: Conversion) -> None:
    """Carries over who may connect. The new cluster is never open to an address that the old file keeps out."""
    allowed, ssh = networking.section("allowed_networks"), networking.section("ssh")
    is_private = has_public_nodes(top) and ssh.flag("use_private_ip", False)
    if is_private:
        for setting in ("network.private_ssh", "api.private"):
            new.put(setting, True, ssh.path("use_private_ip"), needed=True)
        for key in ("ssh", "api"):
            allowed.leave_out(key, "With use_private_ip, that port is closed to the whole internet.")
        new.to_do.append(Paragraph(_NEEDS_A_WAY_IN))
    else:
        ssh.leave_out("use_private_ip", "Pulumi reaches private nodes through the gateway.", unless=False)
        for key in ("ssh", "api"):
            new.put(f"firewall.{key}_sources", allowed.texts(key, [_ALL_OF_IPV4]), allowed.path(key), needed=True)

    key = "create_load_balancer_for_the_kubernetes_api"
    if top.section("masters_pool").number("instance_count", 1) == 1:
        top.leave_out(key, "hetzner-k3s makes none for a lone master either.", unless=False)
    elif not is_private and _ALL_OF_IPV4 not in map(str.strip, allowed.texts("api", [_ALL_OF_IPV4])):
        reason = f"A load balancer would open the API to everyone, so the limit of {allowed.path('api')} was kept."
        top.leave_out(key, reason, unless=False)
    elif top.flag(key, False):
        new.put("api.load_balancer", True, key)
    # As api.hostname, it would have `up` wait for a name that still points at the old cluster.
    if hostname := top.text("api_server_hostname"):
        new.add("api.tls_sans", hostname, "api_server_hostname")
        new.differs(
            "The kubeconfig does not use api_server_hostname, which still points at the old cluster. Once it points "
            "at the output api_ip, set it as api.hostname."
        )


def _carry_node_ports(networking: Part, new: Conversion) -> None:
    key = "node_port_firewall_enabled"
    is_open, ports = networking.flag(key, True), networking.text("node_port_range", "30000-32767")
    if is_open and (key in networking or "node_port_range" in networking):
        for protocol in ("tcp", "udp"):
            rule = {"description": "Node ports", "protocol": protocol, "port": ports, "sources": [*EVERYONE]}
            new.add("firewall.extra_rules", rule, networking.path("node_port_range"))
    elif is_open:
        new.differs("Node ports are closed to the internet. Open those that you need in firewall.extraRules.")


def _carry_rule(rule: Part, new: Conversion) -> None:
    if rule.text("direction", "in").lower() != "in":
        rule.leave_out_whole("There are no outbound rules, so nodes may reach any address.")
        return
    protocol, port = rule.text("protocol", "tcp").lower(), rule.text("port", "any").lower()
    ours = {
        "description": rule.text("description"),
        "protocol": protocol,
        "port": protocol in ("tcp", "udp") and ("1-65535" if port == "any" else port),
        "sources": rule.texts("source_ips"),
    }
    rule.ignore("destination_ips")  # They mean nothing in an inbound rule.
    new.add("firewall.extra_rules", {key: value for key, value in ours.items() if value}, rule.place)


def _carry_ssh(ssh: Part, new: Conversion) -> None:
    own_key = "Pulumi makes a key of its own, and keeps it in its state."
    ssh.leave_out("private_key_path", own_key)
    ssh.leave_out("use_agent", own_key, unless=False)
    ssh.leave_out("port", "SSH stays on port 22.", unless="22")
    ssh.leave_out("existing_ssh_key_name", "Put the public key itself in ssh.authorizedKeys.")
    if path := ssh.text("public_key_path"):
        try:
            new.add("ssh.authorized_keys", public_key(read_file(path).strip()), ssh.path("public_key_path"))
        except (OSError, RuntimeError, ValueError):
            ssh.leave_out("public_key_path", "No public key could be read there. Put yours in ssh.authorizedKeys.")
