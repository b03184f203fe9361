#!/bin/bash
# Waits until the cluster can run workloads.
source lib/common.sh
source lib/nodes.sh

LIMIT=300

# For each DaemonSet and Deployment: its release and name, whether its controller has seen it, and its numbers of pods.
read -r -d '' WORKLOADS <<'TEMPLATE' || true
{{range .items}}{{.metadata.namespace}} {{index .metadata.annotations "meta.helm.sh/release-name"}} {{.metadata.name}}
{{- ""}} {{.metadata.generation}} {{or .status.observedGeneration 0}} {{or .status.desiredNumberScheduled .spec.replicas 0}}
{{- with .status}} {{or .updatedNumberScheduled .updatedReplicas 0}} {{or .numberAvailable .availableReplicas 0}}
{{- ""}} {{or .currentNumberScheduled .replicas 0}}{{end}}{{"\n"}}{{end}}
TEMPLATE

# But for the nodes that are down.
rolled_out() {
  not_ready >down || return
  kubectl get daemonsets,deployments --all-namespaces --selector app.kubernetes.io/managed-by=Helm \
    --output "go-template=$WORKLOADS" >workloads || return
  ! awk -v down="$(wc -l <down)" '
    NR == FNR { ours[$1, $2]; next }
    { name = $3; is_seen = $5 >= $4; wanted = $6 - down; updated = $7; available = $8; old = $9 - $7 - down }
    ($1, $2) in ours && (!is_seen || updated < wanted || available < wanted || old > 0) {
      print name, "has", available, "of", $6, "pods available, and", updated, "up to date"
    }' data/releases workloads | grep .
}

wait_for $LIMIT "the cloud controller to initialize every node" all_initialized
wait_for $LIMIT "the pods of the add-ons" rolled_out
