#!/bin/bash
# Joins the cluster that exists. This step never founds one, whatever has become of the other nodes.
source lib/common.sh
source lib/download.sh
source lib/service.sh

PEER_LIMIT=120

has_joined && exit

install_node
wait_for $PEER_LIMIT "a control plane to answer on the private network" find_peer
say "joining through $peer"
set_origin "server: https://$peer:6443"
start_k3s
await_node
mark_joined
