#!/bin/bash
# Connects a dedicated server to its vSwitch, and closes its public side. It runs at boot, before every start of k3s and
# once a minute, and leaves the machine's own network configuration alone.
set -euo pipefail
cd "$(dirname "$0")"

read -r vlan_id address gateway network <vlan
mapfile -t public < <({ ip -4 route show default && ip -6 route show default; } | grep -oP ' dev \K\S+' | awk '!seen[$0]++')
((${#public[@]})) || { echo "this machine has no default route" >&2 && exit 1; }

# Its owner may have set the VLAN up already.
interface=$(ip -o -4 address show to "${address%/*}/32" | awk 'NR == 1 { print $2 }')
if [[ ! $interface ]]; then
  interface=vswitch
  [[ -e /sys/class/net/$interface ]] || ip link add link "${public[0]}" name $interface type vlan id "$vlan_id"
  ip address add "$address" dev $interface
fi
ip link set dev "$interface" mtu "$(<../mtu)" up
ip route replace "$network" via "$gateway" dev "$interface"

# The rules come with the join. They filter before any NAT, so that they cover node ports and host ports too.
[[ ! -e accepted ]] || nft --file - <<RULES
table inet kube-hetzner
delete table inet kube-hetzner
table inet kube-hetzner {
  chain prerouting {
    type filter hook prerouting priority mangle
    $(printf 'iifname "%s" jump public\n' "${public[@]}")
  }
  chain public {
    ct state established,related accept
    udp sport 67 udp dport 68 accept
    udp sport 547 udp dport 546 accept
    $(<accepted)
    drop
  }
}
RULES
