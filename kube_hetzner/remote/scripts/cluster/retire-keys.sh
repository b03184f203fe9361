#!/bin/bash
# Takes the cluster's earlier SSH keys from every node. It fails if a node may still have one.
# needs swap-key.sh
source lib/common.sh
source lib/nodes.sh
source lib/parallel.sh
source lib/peers.sh

# A node says how to reach it only once it has joined.
all_have_joined() {
  nodes_with '{.metadata.annotations.kube-hetzner/ssh}' || return
  ! awk 'FILENAME == "nodes" { if (NF > 1) joined[$1]; next } !($1 in joined) { print $1, "has not joined" }' \
    nodes data/expected | grep .
}

swap_key() {
  on_node "$1" swap-key </dev/null ||
    fail "$1 may still have the earlier keys. Bring it back, or replace it or delete its server. Then run up again"
}

# give_all FILE...: runs the step on every node, with these files.
give_all() {
  local name
  for name in "${names[@]}"; do cp "$@" "data/nodes/$name"; done
  all_at_once swap_key "${names[@]}"
}

wait_for 600 "the nodes that are joining. If one never will, delete its server" all_have_joined
names=()
while read -r name ssh; do
  if [[ $ssh ]]; then address_node "$name" "$ssh" && names+=("$name"); fi
done <nodes

give_all data/{key,authorized-keys}
# A node loses the earlier keys only over a connection that the new key has opened.
rm -rf data/earlier-keys
give_all data/retired
