#!/bin/bash
# Readies a new machine, with no need for another node. Prints the host key that it makes.
# needs lib/private-network.sh
source lib/common.sh
source lib/download.sh
source lib/machine.sh

await_first_boot
[[ ! -e data/private-network ]] || keep_private_network

# No pod starts where the kernel has AppArmor and the image lacks its parser, as Hetzner's Debian has.
if grep -qs Y /sys/module/apparmor/parameters/enabled && ! command -v apparmor_parser >/dev/null; then
  apt_install apparmor || fail "could not install apparmor"
fi
apply_os_updates
install_k3s
[[ ! -e data/exposed-host-key ]] || make_host_key
