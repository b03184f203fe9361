# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE is set by the machine library.
# The gateway's forwarding. Loading the rules again is atomic, and keeps the connections that exist.

# start_router API: API is the address that port 6443 goes to, or empty.
start_router() {
  local cidr
  read -r _ _ _ cidr <data/private-network
  cat >"$STATE/router.nft" <<RULES
table ip kube_hetzner
delete table ip kube_hetzner
table ip kube_hetzner {
  chain prerouting {
    type nat hook prerouting priority dstnat
    ${1:+fib daddr type local tcp dport 6443 dnat to $1}
  }
  chain forward {
    type filter hook forward priority filter; policy drop
    tcp flags syn tcp option maxseg size set rt mtu
    ct state established,related accept
    ct status dnat accept
    ip saddr $cidr accept
  }
  chain postrouting {
    type nat hook postrouting priority srcnat
    ct status dnat masquerade
    ip saddr $cidr ip daddr != $cidr masquerade
  }
}
RULES
  cat >/etc/systemd/system/kube-hetzner-router.service <<UNIT
[Unit]
Description=NAT for the private nodes
After=nftables.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=nft --file $STATE/router.nft
ExecStart=sysctl net.ipv4.ip_forward=1

[Install]
WantedBy=multi-user.target
UNIT
  systemctl enable --quiet kube-hetzner-router
  systemctl restart kube-hetzner-router || {
    journalctl --unit kube-hetzner-router --lines 15 --output cat >last-try
    fail "could not start forwarding"
  }
}
