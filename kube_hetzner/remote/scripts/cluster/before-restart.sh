#!/bin/bash
# Does what must come before the control planes that stay are restarted.
# needs join.sh prefetch.sh roll.sh
source lib/common.sh
source lib/api.sh
source lib/download.sh
source lib/etcd.sh
source lib/nodes.sh
source lib/peers.sh
source lib/service.sh
source lib/upgrade.sh

# The gate has asked only the control plane behind the API's address, and a restart makes each of them forget.
refuse_removed_apis() {
  local address target
  target=$(minor "$(<data/version)")
  while read -r address; do
    curl -fsS --noproxy '*' --max-time 20 --cacert data/ca.crt --cert data/admin.crt --key data/admin.key \
      "https://$address:6443/metrics" >"metrics-$address" 2>/dev/null || true # A dead or new control plane has served nobody.
  done <data/peers
  need_python
  decide removed-apis-in-use "$target" metrics-*
  [[ ! -s decision ]] || fail "nothing was restarted. $(<decision)"
}

# With a member down, a restart would lose the quorum. So a dead member's replacement joins ahead of its own step.
replace_a_dead_member() {
  local name
  need_python
  wait_for 60 "etcd's members" decide replacement-to-join-first
  read -r name <decision || return 0
  if is_ahead "$(<data/version)" "$(installed_version)"; then
    check_version_step "$(installed_version)" "$(<data/version)"
    snapshot_before_upgrade
  fi
  say "joining $name first, so that etcd keeps its quorum through a restart"
  unpack_hosts
  on_node "$name" join || fail "$name could not join. The lines above that start with its name say why"
}

# Nodes restart in turn, but they can all download at once. A node that fails to is left to its `roll`, which says why.
prefetch_everywhere() {
  local name ready running ssh
  nodes_with "/$READY /{.status.nodeInfo.kubeletVersion} {.metadata.annotations.kube-hetzner/ssh}" || return 0
  while read -r name ready running ssh; do
    if [[ $ready != /True || ! $ssh || $running == / ]] || ! is_ahead "$(<data/version)" "${running#/}"; then continue; fi
    address_node "$name" "$ssh"
    cp data/{version,download-url} "data/nodes/$name"
    on_node "$name" prefetch </dev/null 2>/dev/null &
  done <nodes
  wait
}

# Control planes that leave have no `roll`. Upgrading them here makes sure that a snapshot comes first, and that no
# worker overtakes them.
upgrade_the_leaving() {
  local name running ssh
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
}

# With no API, nothing can join either, and that step says what to do.
use_any_api || exit 0
[[ ! -e data/is-new-minor ]] || refuse_removed_apis
if [[ -d data/hosts && ! $api_address ]]; then replace_a_dead_member; fi
prefetch_everywhere
upgrade_the_leaving
