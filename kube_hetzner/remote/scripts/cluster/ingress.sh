#!/bin/bash
# Waits until Traefik serves on the nodes that are to take ingress traffic, so that they get it before any other leaves.
source lib/common.sh
source lib/ingress.sh
source lib/nodes.sh
source lib/taints.sh
source lib/waiting-pods.sh

pod_namespaces+=(traefik)
LIMIT=300
# A node that has no pod of Traefik by then will get none, because the user's values place it elsewhere.
SCHEDULING_LIMIT=20

# A node that has just joined has its label and taints. A node that only now takes ingress traffic gets them here.
open_to_traefik() {
  local name fields
  nodes_with '' --selector "!$INGRESS_LABEL" || return
  mv nodes closed
  while read -r -u 3 name fields; do
    grep -qxF -- "$name " closed || continue
    awk -v name="$name" '$1 == name' data/ingress-taints >data/taints
    apply_taints || return
    kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename - <<<"$fields" || return
  done 3<data/ingress-nodes
}

# A node that is down is left out, so that it blocks no change.
traefik_is_ready() {
  nodes_with "$READY" || return
  kubectl --namespace traefik get pods --selector app.kubernetes.io/name=traefik \
    --output "jsonpath={range .items[*]}{.spec.nodeName} {.metadata.deletionTimestamp}$READY{'\n'}{end}" >placed || return
  ! awk -v may_come=$((SECONDS < scheduled_by)) '
    FILENAME == "nodes" { if ($2 == "True") is_up[$1]; next }
    FILENAME == "placed" { has_pod[$1]; if ($2 == "True") serves[$1]; next }
    $1 in is_up && !($1 in serves) && ($1 in has_pod || may_come) { print "Traefik is not ready on", $1 }
  ' nodes placed data/ingress-nodes | grep .
}

# A new cluster has no member yet, and no traffic to lose unless it takes over from an earlier generation.
wait_for 120 "the API" nodes_with '{.metadata.annotations.kube-hetzner/member}'
grep -q ' true$' nodes || [[ -e data/takes-over ]] || exit 0

wait_for $LIMIT "the new nodes to be Ready" newcomers_are_ready
await_cloud_controller $LIMIT
# In a rebuilt cluster it may not have opened any node yet, and until it has, no node gets a pod of Traefik.
[[ ! -e data/takes-over ]] || wait_for $LIMIT "the cloud controller to open the new nodes" all_initialized
wait_for 120 "the API" open_to_traefik
scheduled_by=$((SECONDS + SCHEDULING_LIMIT))
wait_for $LIMIT "Traefik on the ingress nodes. No node leaves before it serves there" traefik_is_ready
