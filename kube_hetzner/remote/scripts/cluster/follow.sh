#!/bin/bash
# Brings an autoscaled pool's settings to its running nodes, one at a time.
# needs roll.sh
source lib/common.sh
source lib/fields.sh
source lib/nodes.sh
source lib/peers.sh
source lib/taints.sh

# Applying fields to a Node that has gone would make a new Node.
apply_taints_and_fields() {
  local found
  found=$(kubectl get node "$1" --ignore-not-found --output name) || return
  [[ $found ]] || return 0
  echo "$1 $(<data/pool-taints)" >data/taints
  apply_taints && apply_fields kubectl "$1"
}

wait_for 120 "the API" nodes_with "$READY {.metadata.annotations.kube-hetzner/ssh}" \
  --selector "kube-hetzner/autoscaled=$(<data/autoscaled)"
mv nodes members
while read -r -u 3 name ready ssh; do
  if [[ $ready != True || ! $ssh ]]; then
    say "$name is down or still joining, and keeps its settings. Delete its server to have it replaced"
    continue
  fi
  wait_for 120 "the API" apply_taints_and_fields "$name"
  address_node "$name" "$ssh"
  cp data/pool "data/nodes/$name"
  on_node "$name" roll || is_gone "$name" || exit 1 # The autoscaler may take it away at any time.
done 3<members
