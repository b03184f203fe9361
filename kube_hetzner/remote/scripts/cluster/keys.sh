#!/bin/bash
# Brings the SSH keys to every node that answers, all at once. A silent node is left to its roll, which fails.
# needs authorize.sh
source lib/common.sh
source lib/api.sh
source lib/nodes.sh
source lib/peers.sh
source lib/service.sh

write_authorized_keys
if ! use_any_api || ! nodes_with '{.metadata.annotations.kube-hetzner/ssh}'; then
  say "the API does not answer, so the other nodes get their keys in turn"
  exit
fi

while read -r name ssh; do
  [[ $ssh && $name != "$node" ]] || continue
  address_node "$name" "$ssh"
  cp data/authorized-keys "data/nodes/$name"
  on_node "$name" authorize </dev/null || say "$name did not answer, so it still has the old keys" &
done <nodes
wait
