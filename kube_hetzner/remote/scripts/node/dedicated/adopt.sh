# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE is set by the machine library.
# Makes one of the user's dedicated servers ours to run k3s on, unless something else has it. `lib/machine.sh` sources it.

# shellcheck source=lib/ssh-keys.sh
[[ -v authorized_keys ]] || source data/dedicated/ssh-keys.sh

DEDICATED=$STATE/dedicated

refuse_a_machine_in_use() {
  local file
  if has_joined; then
    for file in name dedicated/cluster dedicated/vlan; do
      cmp -s {data,"$STATE"}/$file || fail "this machine is a node already, with another cluster, name or address." \
        "Take it out of that pool and run up. If that cluster is gone, run this here as root: $HOME_OF_SCRIPTS/leave"
    done
  elif [[ ! -d $DEDICATED ]] && compgen -G '/etc/systemd/system/k3s*.service' >/dev/null; then
    fail "this machine has a k3s that something else installed. Remove that first, as with k3s-agent-uninstall.sh"
  fi
}

adopt_dedicated_server() {
  refuse_a_machine_in_use
  command -v nft >/dev/null || apt_install nftables || fail "could not install nftables"
  cmp -s {data,"$STATE"}/dedicated/vlan || ip link delete vswitch 2>/dev/null || true
  install -d "$DEDICATED"
  install -m 644 -t "$DEDICATED" data/dedicated/*
  write_authorized_keys
  [[ ! -d /etc/rancher/k3s/config.yaml.d ]] ||
    install -m 600 data/dedicated/k3s.yaml /etc/rancher/k3s/config.yaml.d/15-dedicated.yaml
  # A destroy asks nothing of any machine, so its owner needs a way to remove k3s.
  install_into "$HOME_OF_SCRIPTS" data/dedicated/leave.sh
  printf '%s\n' '#!/bin/sh -e' "d=\$(mktemp -d -p /run) && cp -r $HOME_OF_SCRIPTS/. \$d && cd \$d && bash leave.sh" \
    "rm -r \$d" >"$HOME_OF_SCRIPTS/leave"
  chmod 755 "$HOME_OF_SCRIPTS/leave"
}

# The gateway need not answer a ping, but it must answer ARP.
gateway_answers() {
  local gateway
  read -r _ _ gateway _ <data/dedicated/vlan
  echo >"/dev/udp/$gateway/9" && ip neighbour show "$gateway" | grep -q lladdr
}

join_vswitch() {
  keep_private_network
  wait_for 180 "an answer over the vSwitch. Check network.vswitch.vlan, and that this server is on that vSwitch in Robot" \
    gateway_answers
}
