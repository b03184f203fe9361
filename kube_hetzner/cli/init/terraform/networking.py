"""The network, the firewall and the load balancers. The new cluster is never open to more than the old one."""

from ....settings.model import EVERYONE
from ..converting.conversion import Conversion
from ..converting.old_config import Part
from ..telling import Paragraph
from .pools import Layout
from .switches import either, is_on

_RANGES = {"cluster_ipv4_cidr": "pod_cidr", "service_ipv4_cidr": "service_cidr"}
_NEEDS_A_WAY_IN = (
    "The API answers only inside the private network, as the old cluster's SSH or API was closed to the internet. So "
    "`pulumi up` needs a way into it from the first run on: set network.existingId to the id of a network that your "
    "machine or VPN is in. To build from outside instead, turn api.private and network.privateSsh off, and put your "
    "address in firewall.sshSources and apiSources."
)

_Rules = dict[tuple[str, str], Part]  # The inbound rules, by protocol and port.


def carry_networking(top: Part, layout: Layout, new: Conversion) -> None:
    _carry_network(top, layout, new)
    rules = _inbound_rules(top)
    _carry_access(top, rules, new)
    _carry_ingress(top, layout, rules, new)
    for (protocol, port), rule in rules.items():
        ours = {
            "description": rule.text("description"),
            "protocol": protocol,
            "port": protocol in ("tcp", "udp") and ("1-65535" if port == "any" else port),
            "sources": rule.texts("source_ips"),
        }
        new.add("firewall.extra_rules", {key: value for key, value in ours.items() if value}, rule.place)
    if top.flag("restrict_outbound_traffic", True):
        new.differs("Nodes may reach any address and port, as there are no outbound firewall rules.")


def _carry_network(top: Part, layout: Layout, new: Conversion) -> None:
    for key, setting in _RANGES.items():
        new.put(f"network.{setting}", top.text(key), key)
    new.put("network.cni", top.text("cni_plugin"), "cni_plugin")
    wireguard = either(top, "enable_cni_wireguard_encryption", "enable_wireguard")
    if top.flag(wireguard, False) | top.text("flannel_backend").startswith("wireguard"):
        new.put("network.encrypt", True, wireguard)
    if top.text("flannel_backend") not in ("", "vxlan", "wireguard-native"):
        top.leave_out("flannel_backend", "Flannel uses VXLAN, or WireGuard with network.encrypt.")

    if "nat_router" in top or layout.has_private_nodes:
        new.put("network.private_nodes", True, "nat_router", needed=True)
        router = top.section("nat_router")
        new.put("network.gateway_server_type", router.text("server_type"), router.path("server_type"))
        router.leave_out_the_rest("There is one gateway, which is in the cluster's location.")
        new.differs(
            "No node has a public address. One more server, the gateway, gives them NAT, and opens SSH and the API to "
            "firewall.sshSources and apiSources."
        )


def _inbound_rules(top: Part) -> _Rules:
    """As in the module, a rule takes the place of an earlier one with the same protocol and port."""
    rules: _Rules = {}
    for rule in top.sections("extra_firewall_rules"):
        if rule.text("direction") != "in":
            rule.leave_out_whole("There are no outbound rules, so nodes may reach any address.")
            continue
        rule.ignore("description", "destination_ips")
        key = rule.text("protocol"), rule.text("port")
        if key in rules:
            rules[key].leave_out_whole("A later rule has the same protocol and port, so the module dropped it too.")
        rules[key] = rule
    return rules


def _sources(top: Part, key: str, port: str, rules: _Rules) -> tuple[list[str], str]:
    """Returns who may reach a port that the module opens, and where that is said. An extra rule overrides its own."""
    sources = top.texts(key, EVERYONE)
    rule = rules.pop(("tcp", port), None)
    return (rule.texts("source_ips"), rule.path("source_ips")) if rule else (sources, key)


def _carry_access(top: Part, rules: _Rules, new: Conversion) -> None:
    ssh, ssh_origin = _sources(top, "firewall_ssh_source", top.text("ssh_port", "22"), rules)
    api, api_origin = _sources(top, "firewall_kube_api_source", top.text("kubernetes_api_port", "6443"), rules)
    top.leave_out("ssh_port", "SSH stays on port 22.", unless="22")
    top.leave_out("kubernetes_api_port", "The API stays on port 6443.", unless="6443")

    balancer = either(top, "enable_control_plane_load_balancer", "use_control_plane_lb")
    kind = either(top, "control_plane_load_balancer_type", "control_plane_lb_type")
    public = either(
        top, "control_plane_load_balancer_enable_public_network", "control_plane_lb_enable_public_interface"
    )
    has_balancer, is_balancer_public = top.flag(balancer, False), top.flag(public, True)
    is_private = not ssh or not (is_balancer_public if has_balancer else api)

    if ssh:
        new.put("firewall.ssh_sources", ssh, ssh_origin, needed=True)
    else:
        new.put("network.private_ssh", True, ssh_origin, needed=True)
    if is_private:
        new.put("api.private", True, api_origin, needed=True)
        new.to_do.append(Paragraph(_NEEDS_A_WAY_IN))
    elif api:
        new.put("firewall.api_sources", api, api_origin, needed=True)

    if has_balancer and api and not is_private and EVERYONE[0] not in api:
        reason = f"A load balancer would open the API to everyone, so the limit of {api_origin} was kept."
        top.leave_out(balancer, reason, unless=False)
    elif has_balancer:
        new.put("api.load_balancer", True, balancer, needed=True)
        new.put("api.load_balancer_type", top.text(kind), kind)
    for number, name in enumerate(top.texts("additional_tls_sans")):
        new.add("api.tls_sans", name, f"additional_tls_sans[{number}]")


def _carry_ingress(top: Part, layout: Layout, rules: _Rules, new: Conversion) -> None:
    controller = top.text("ingress_controller", "traefik")
    has_balancer = not (top.flag("enable_klipper_metal_lb", False) or layout.is_single_node)
    if has_balancer:
        is_public = is_on(top, "load_balancer_enable_public_network", "load_balancer_disable_public_network")
    else:
        web = [rules["tcp", port] for port in ("80", "443") if ("tcp", port) in rules]
        is_public = all(EVERYONE[0] in rule.texts("source_ips") for rule in web)

    if controller in ("none", "custom") or not is_public:
        new.put("addons.traefik.enabled", False, "ingress_controller", needed=True)
        if not is_public:
            new.differs("Traefik is off, as it would answer everyone, and the old ingress did not. See addons.traefik.")
        return
    if controller == "nginx":
        new.put("addons.traefik.nginx_compatibility", True, "ingress_controller")
        new.differs(
            "Traefik serves the Ingresses of the class nginx. It ignores some annotations, even some that keep clients "
            "out, such as denylist-source-range. The manual's page on routing lists them."
        )
    else:
        reason = "Traefik takes its place, so give your Ingresses the class traefik. Or install yours by charts."
        top.leave_out("ingress_controller", reason, unless="traefik")
    if controller == "traefik":
        if top.flag(gateway := "traefik_provider_kubernetes_gateway_enabled", False):
            new.put("addons.traefik.gateway_api", True, gateway)
            new.differs("The Gateway is traefik/traefik. Name its hosts for HTTPS in addons.traefik.gatewayHosts.")
        redirects = top.flag("traefik_redirect_to_https", True)
        new.put("addons.traefik.redirect_to_https", redirects, "traefik_redirect_to_https")
    if has_balancer:
        new.put("ingress.load_balancer", True, "enable_klipper_metal_lb")
        new.put("ingress.proxy_protocol", True, "enable_klipper_metal_lb")
        new.put("ingress.load_balancer_type", top.text("load_balancer_type"), "load_balancer_type")
    if not layout.has_room_for_ingress:
        new.put("ingress.pools", ["control-plane"], "ingress_controller")
        new.differs("Traefik runs on the control planes, as no static worker is free of taints. See ingress.pools.")
    for port in top.sections("traefik_additional_ports"):
        port.ignore("port")  # It is the container's.
        if has_balancer and port.text("protocol", "TCP").upper() == "TCP":
            opened = {"port": port.number("exposedPort", 0), "proxy_protocol": True}
            new.put(["ingress", "extra_ports", port.text("name")], opened, port.place)
        else:
            port.leave_out_whole("The nearest is ingress.extraPorts, which opens a TCP port to everyone.")
