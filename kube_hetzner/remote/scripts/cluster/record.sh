#!/bin/bash
# Stores each Node's labels, annotations and taints in the cluster, where `mend` finds them.
source lib/common.sh

store() {
  kubectl --namespace kube-system create configmap kube-hetzner-nodes --from-file records --dry-run=client --output yaml |
    kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename -
}

tar -czf records -C data records
wait_for 120 "the API" store
