# shellcheck shell=bash
# shellcheck disable=SC2154 # node and role are set by the common and service libraries.
# Restarts k3s on a node that has joined.

# The kubelet's lease is renewed only by a kubelet that runs.
heartbeat_since() {
  local renewed
  renewed=$(as_node --namespace kube-node-lease get lease "$node" --output 'jsonpath={.spec.renewTime}') &&
    (($(date --date "$renewed" +%s%N) > $1))
}

restart() {
  start_k3s
  local started
  started=$(date +%s%N)
  await_node
  wait_for "$START_LIMIT" "the kubelet" heartbeat_since "$started"
}

await_quorum() {
  [[ $role == server ]] || return 0
  need_python
  wait_for 60 "the other control planes, without which a restart loses quorum" decide may-restart "$node"
}
