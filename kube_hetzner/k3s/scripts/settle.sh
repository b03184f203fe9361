#!/bin/bash
# Waits until the cluster can run workloads.
source lib/common.sh
source lib/nodes.sh

LIMIT=300

# rolled_out NAMESPACE RELEASE, but for the nodes that are down.
rolled_out() {
  local template='{{range .items}}{{.metadata.name}} {{.metadata.generation}} {{with .status}}{{or .observedGeneration 0}}
    {{- ""}} {{.desiredNumberScheduled}} {{or .updatedNumberScheduled 0}} {{or .numberAvailable 0}}{{end}}{{"\n"}}{{end}}'
  not_ready >down || return
  kubectl --namespace "$1" get daemonsets --selector "app.kubernetes.io/instance in ($2, $2-$1)" \
    --output "go-template=$template" >sets || return
  ! awk -v down="$(wc -l <down)" '$3 < $2 || $5 < $4 - down || $6 < $4 - down { print $1, "has", $6, "of", $4, "pods" }' sets | grep .
}

wait_for $LIMIT "the cloud controller to initialize every node" all_initialized
while read -r namespace release; do
  wait_for $LIMIT "the pods of $release" rolled_out "$namespace" "$release"
done <data/releases
