#!/bin/bash
# Waits until the cluster can run workloads.
source lib/common.sh
source lib/nodes.sh

LIMIT=300

rolled_out() {
  kubectl --namespace "$1" rollout status daemonset --selector "app.kubernetes.io/instance in ($2, $2-$1)" --timeout 10s
}

wait_for $LIMIT "the cloud controller to initialize every node" all_initialized
while read -r namespace release; do
  wait_for $LIMIT "the pods of $release" rolled_out "$namespace" "$release"
done <data/releases
