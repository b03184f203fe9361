# shellcheck shell=bash
# shellcheck disable=SC2154 # node and role are set by the common and service libraries.
# Restarts k3s on a node that has joined.

# True if etcd keeps its quorum without this node, or if there is none to keep.
can_be_spared() {
  local name address others=0 ready=0
  kubectl get --raw /readyz || return 0
  kubectl get nodes --selector node-role.kubernetes.io/etcd --no-headers \
    --output 'custom-columns=:.metadata.name,:.status.addresses[?(@.type=="InternalIP")].address' >members || return
  while read -r name address; do
    [[ $name != "$node" ]] || continue
    others=$((others + 1))
    if kubectl --request-timeout=3s --server "https://$address:6443" get --raw /readyz >/dev/null; then
      ready=$((ready + 1))
    else
      echo "$name does not answer"
    fi
  done <members
  ((ready == others || ready > (others + 1) / 2))
}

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
  [[ $role == agent ]] || wait_for 60 "the other control planes, without which a restart loses quorum" can_be_spared
}
