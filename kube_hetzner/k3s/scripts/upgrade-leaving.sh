#!/bin/bash
# Upgrades the control planes that will leave in this `up`, so that a snapshot comes first and no agent overtakes them.
# needs roll.sh
source lib/common.sh
source lib/api.sh
source lib/download.sh
source lib/etcd.sh
source lib/nodes.sh
source lib/peers.sh
source lib/service.sh

# With no API, nothing can join either, and that step says what to do.
use_any_api || exit 0
wait_for 120 "the API" nodes_with '/{.status.nodeInfo.kubeletVersion} {.metadata.annotations.kube-hetzner/ssh}' \
  --selector node-role.kubernetes.io/etcd

while read -r -u 3 name running ssh; do
  if [[ ! $ssh ]] || is_wanted "$name" || ! is_ahead "$(<data/version)" "${running#/}"; then continue; fi
  is_alive "${ssh%% *}" 2>/dev/null || continue
  say "upgrading $name before it leaves"
  address_node "$name" "$ssh"
  cp data/{role,version,download-url,snapshot-prefix} "data/nodes/$name"
  touch "data/nodes/$name/version-only"
  on_node "$name" roll || fail "$name was not upgraded. Fix the cause above, or change k3s_version in an up of its own"
done 3<nodes
