#!/bin/bash
# Runs on an autoscaled node at its first boot: finds out what Pulumi knows of a static node, and joins.
# needs prepare.sh join.sh
source lib/common.sh
source lib/service.sh

read -r gateway cidr is_default_route <data/link
find_address() { ip -o -4 address show to "$cidr" | awk '{ sub(/\/.*/, "", $4); print $2, $4 }' | grep . >found; }
wait_for 120 "an address in $cidr" find_address
read -r interface address <found

echo "$node" >data/name
{ cat data/template.yaml && printf '%s: "%s"\n' node-name "$node" node-ip "$address"; } >data/node.yaml
echo "$address 22 root $(make_host_key)" >data/ssh
mac=$(ip -br link show dev "$interface" | awk '{ print $3 }')
link="$address $mac $gateway $cidr $is_default_route"
[[ ! $is_default_route ]] || echo "$link" >data/private-network
bash prepare.sh
echo "$link" >data/private-network
bash join.sh

wait_for 120 "the API" as_node annotate node "$node" --overwrite "kube-hetzner/taints=$(<data/pool-taints)"
rm -r "$PWD"
