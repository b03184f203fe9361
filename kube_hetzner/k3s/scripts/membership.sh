#!/bin/bash
# Gives the wanted nodes their labels, annotations and taints, then drains and removes the rest of our nodes.
# Nodes that others joined, and fields that others set, are left alone.
source lib/common.sh
source lib/nodes.sh

READY_LIMIT=300
DRAIN_LIMIT=300

# Somebody may have taken it off already.
untaint() {
  kubectl taint node "$1" "$2-" 2>refusal || grep 'taint .* not found' refusal
}

apply_taints() {
  local name wanted had taint
  nodes_where '{.metadata.annotations.kube-hetzner/taints}' >had || return
  while read -r name wanted; do
    had=$(awk -v name="$name" '$1 == name { $1 = ""; print substr($0, 2) }' had)
    [[ $had != "$wanted" ]] || continue
    for taint in $had; do
      [[ " $wanted " == *" $taint "* ]] || untaint "$name" "$taint" || return
    done
    for taint in $wanted; do
      kubectl taint node "$name" "$taint" --overwrite || return
    done
  done <data/taints
}

find_leaving() {
  kubectl get nodes --selector kube-hetzner/node --no-headers --output custom-columns=:.metadata.name >ours &&
    mapfile -t leaving < <(grep -vxFf data/wanted ours)
}

wait_for $READY_LIMIT "every node to be Ready" all_ready
wait_for 60 "the API to take the taints" apply_taints
wait_for 60 "the API to take the labels" \
  kubectl apply --server-side --force-conflicts --field-manager kube-hetzner --filename data/nodes.json

wait_for 60 "the list of nodes" find_leaving
((${#leaving[@]})) || exit 0

kubectl cordon "${leaving[@]}" >&2
for name in "${leaving[@]}"; do
  say "draining $name"
  # Pods on a dead node never finish terminating.
  k3s kubectl drain "$name" --ignore-daemonsets --delete-emptydir-data --force \
    --skip-wait-for-delete-timeout 120 --timeout ${DRAIN_LIMIT}s >last-try 2>&1 || {
    kubectl uncordon "${leaving[@]}" >&2
    fail "$name was not drained within $DRAIN_LIMIT s, so every server stays"
  }
done
for name in "${leaving[@]}"; do
  # Deleting a control plane's Node takes it out of etcd, and ends only when that is done.
  wait_for 120 "$name to leave" kubectl delete node "$name" --ignore-not-found --timeout 20s
done
