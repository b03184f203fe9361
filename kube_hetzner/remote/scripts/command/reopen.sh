#!/bin/bash
# Runs on a control plane after the reboot of data/target. It uncordons that node, and waits until it serves traffic.
source lib/common.sh
source lib/drain.sh
source lib/nodes.sh

LIMIT=300
target=$(<data/target)

is_ready() { [[ $(kubectl get node "$target" --output "jsonpath=$READY") == True ]]; }

# Until then, the next node to reboot may be the only node that a load balancer can use.
traefik_is_ready() {
  kubectl --namespace traefik get pods --field-selector "spec.nodeName=$target,status.phase!=Failed,status.phase!=Succeeded" \
    --output "jsonpath={range .items[*]}{.metadata.name} $READY{'\n'}{end}" >placed || return
  ! grep -v ' True$' placed
}

wait_for $LIMIT "$target to be Ready" is_ready
wait_for 120 "the API" uncordon_all --field-selector "metadata.name=$target"
wait_for $LIMIT "Traefik on $target" traefik_is_ready
