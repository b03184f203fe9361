#!/bin/bash
# Joins the cluster that exists. This step never creates a cluster, whatever has become of the other nodes.
# needs mend.sh renew.sh lib/choose-server.sh lib/private-network.sh
source lib/common.sh
source lib/api.sh
source lib/download.sh
source lib/etcd.sh
source lib/nodes.sh
source lib/service.sh
source lib/setup.sh

PEER_LIMIT=60

# Sets `peer` to the control plane to join through. A worker keeps trying its server, so any peer with an API will do.
find_peer() {
  if [[ $role == server ]]; then
    decide server-to-join join && read -r peer <decision
    return
  fi
  while read -r peer; do
    if has_started_its_api "$peer"; then return; fi
  done <data/peers
  return 1
}

# Removes what would keep this control plane out: dead members, and its password from before a fresh installation.
clear_the_way() (
  use_api_at "$peer"
  while wait_for $PEER_LIMIT "etcd, which admits nobody while a member is down" \
    decide member-to-remove-before-joining "$node" "$peer" && read -ra member <decision; do
    remove_member "$peer" "${member[@]}"
  done
  wait_for $PEER_LIMIT "the API" delete_passwords "$node"
)

# Left running, it could become a member later, when nobody expects a new member.
stop_unless_member() {
  has_joined || [[ -d /var/lib/rancher/k3s/server/db/etcd/member ]] || systemctl disable --quiet --now "$unit" 2>/dev/null
}

has_joined && exit

trap stop_unless_member EXIT
install_node
wait_for $PEER_LIMIT "a control plane to answer. No new cluster is created unasked: start one of the old ones, or destroy" \
  find_peer
[[ $role == agent ]] || clear_the_way
# Unlike `say`, this fails if Pulumi has been killed, and the user may then undo the edit.
echo "$node: $step: joining through $peer" >&2
set_origin "server: https://$peer:6443"
start_k3s
await_node
mark_joined
