#!/bin/bash
# Makes a new machine the NAT router and SSH bastion of private nodes. Prints the host key that it makes.
# needs lib/private-network.sh
source lib/common.sh
source lib/machine.sh
source lib/router.sh

await_first_boot
command -v nft >/dev/null || apt_install nftables || fail "could not install nftables"
keep_private_network
start_router ''
# Every node's steps come through here at once, and sshd drops connections beyond ten that have not logged in.
echo 'MaxStartups 200' >/etc/ssh/sshd_config.d/50-kube-hetzner.conf
make_host_key
