#!/bin/bash
# Readies a new machine, with no need for another node. Prints the host key that it makes.
# needs lib/private-network.sh
source lib/common.sh
source lib/download.sh
source lib/machine.sh

has_no_public_address() { grep -qs way-out data/private-network; }

! is_dedicated || refuse_a_machine_in_use
await_first_boot
if has_no_public_address; then keep_private_network; fi

# No pod starts where the kernel has AppArmor and the image lacks its parser, as Hetzner's Debian has.
if grep -qs Y /sys/module/apparmor/parameters/enabled && ! command -v apparmor_parser >/dev/null; then
  apt_install apparmor || fail "could not install apparmor"
fi
apply_os_updates
install_k3s
# The coordinator reaches a node over the private network, whose interface has had the download's time to appear.
if is_dedicated; then
  join_vswitch
elif [[ -e data/private-network ]] && ! has_no_public_address; then
  install_private_network || fail "there is no private network"
fi
[[ ! -e data/exposed-host-key ]] || make_host_key
