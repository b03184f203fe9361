#!/bin/bash
# Runs before every start of k3s: finds the private interface, configures it if nothing else does, and names it to
# flannel. Its name may differ after a reboot. It also loads the rules that keep pods from the blocked addresses.
# While this fails, k3s does not start. On Hetzner's servers, a timer repeats it every minute.
set -euo pipefail

cd /etc/kube-hetzner
read -r address mac gateway cidr is_default_route <private-network
INTERFACE_LIMIT=180
DHCP_GRACE=8
METADATA_SERVICE=169.254.169.254
NAME_SERVERS=(185.12.64.1 185.12.64.2)

with_address() { ip -o -4 address show to "$address/32" | awk 'NR == 1 { print $2 }'; }
with_mac() { ip -br link | awk -v mac="${mac,,}" '$3 == mac { sub(/@.*/, "", $1); print $1; exit }'; }

# first_within SECONDS FUNCTION: prints the function's first answer, or nothing.
first_within() {
  local found deadline=$((SECONDS + $1))
  until found=$($2) && [[ $found ]] || ((SECONDS >= deadline)); do sleep 0.25; done
  echo "$found"
}

# Pods pass the forward hook, and the host's own programs do not. A rejection stands whatever the CNI's chains accept,
# and unlike a drop it does not keep the CSI controller waiting. A pod may still answer a blocked address that asks it.
if [[ -s blocked-for-pods ]]; then
  nft --file - <<RULES
table ip kube-hetzner-pods
delete table ip kube-hetzner-pods
table ip kube-hetzner-pods {
  chain forward {
    type filter hook forward priority filter
    ct direction reply accept
    $(sed 's/.*/ip daddr & reject/' blocked-for-pods)
  }
}
RULES
elif [[ -e blocked-for-pods ]]; then
  nft delete table ip kube-hetzner-pods 2>/dev/null || true
fi

[[ ! -d dedicated ]] || bash dedicated/network.sh

interface=$(first_within $INTERFACE_LIMIT "with_$([[ $mac ]] && echo mac || echo address)")
if [[ ! $interface ]]; then
  echo "no interface for the private address $address appeared within $INTERFACE_LIMIT s" >&2
  exit 1
fi

if [[ $mac ]]; then
  ip link set dev "$interface" mtu "$(cat mtu 2>/dev/null || echo 1450)" up
  if [[ ! $(first_within $DHCP_GRACE with_address) ]]; then
    # The network is routed: even a neighbour is reached through the gateway.
    ip address replace "$address/32" dev "$interface"
    ip route replace "$cidr" via "$gateway" dev "$interface" onlink
  fi
fi

# Hetzner gives a server with no public address neither a default route nor name servers.
if [[ $is_default_route ]]; then
  ip route replace default via "$gateway" dev "$interface" onlink
  if systemctl is-active --quiet systemd-resolved; then
    resolvectl dns "$interface" "${NAME_SERVERS[@]}"
  elif ! grep -qs '^nameserver' /etc/resolv.conf; then
    printf 'nameserver %s\n' "${NAME_SERVERS[@]}" >>/etc/resolv.conf
  fi
fi

# DHCP on the private interface has been known to bring a dead route to the metadata service, which the CSI driver needs.
if [[ $mac && ! $is_default_route ]]; then
  public=$(ip -4 route show default | awk -v private="$interface" '$2 == "via" && $5 != private { print $3, $5; exit }')
  [[ ! $public ]] || ip route replace $METADATA_SERVICE/32 via "${public% *}" dev "${public#* }" onlink
fi

options=/etc/rancher/k3s/config.yaml.d
if [[ -d $options ]]; then
  echo "flannel-iface: \"$interface\"" >$options/interface.$$
  mv $options/interface.$$ $options/30-interface.yaml
fi
