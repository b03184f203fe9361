#!/bin/bash
# Waits until the cluster can run workloads.
source lib/common.sh
source lib/crds.sh
source lib/nodes.sh
source lib/progress.sh
source lib/spares.sh
source lib/waiting-pods.sh

LIMIT=300
controllers=() # The Deployments that may have a spare pod.
while read -r namespace release _; do
  pod_namespaces+=("$namespace")
  case $release in
    hcloud-cloud-controller-manager) controllers+=("$release") ;;
    hcloud-csi) controllers+=("$release-controller") ;;
  esac
done <data/releases

# For each DaemonSet and Deployment: its release and name, whether its controller has seen it, and its numbers of pods.
read -r -d '' WORKLOADS <<'TEMPLATE' || true
{{range .items}}{{.metadata.namespace}} {{index .metadata.annotations "meta.helm.sh/release-name"}} {{.metadata.name}}
{{- ""}} {{.metadata.generation}} {{or .status.observedGeneration 0}} {{or .status.desiredNumberScheduled .spec.replicas 0}}
{{- with .status}} {{or .updatedNumberScheduled .updatedReplicas 0}} {{or .numberReady .readyReplicas 0}}
{{- ""}} {{or .currentNumberScheduled .replicas 0}}{{end}}{{"\n"}}{{end}}
TEMPLATE

# Kubernetes does not recount a DaemonSet when a Node is deleted, and collects only the pods that had reached that Node.
# So a pod that was still waiting to be scheduled would count as unavailable until something else changes.
delete_pods_that_wait_for_a_deleted_node() {
  local namespace name owner target fields='{.metadata.namespace} {.metadata.name} {.metadata.ownerReferences[0].kind}'
  kubectl get pods --all-namespaces --field-selector spec.nodeName= \
    --output "jsonpath={range .items[*]}$fields {.spec.affinity.nodeAffinity..matchFields[0].values[0]}{'\n'}{end}" >unscheduled || return
  nodes_with '' || return
  while read -r -u 3 namespace name owner target; do
    if [[ $owner == DaemonSet && $target ]] && ! grep -qxF -- "$target " nodes; then
      kubectl --namespace "$namespace" delete pod "$name" --ignore-not-found --wait=false || return
    fi
  done 3<unscheduled
}

# Succeeds when every add-on's pods are updated and ready, ignoring nodes that are down, and the spare pods.
rolled_out() {
  not_ready >down || return
  kubectl get daemonsets,deployments --all-namespaces --selector app.kubernetes.io/managed-by=Helm \
    --output "go-template=$WORKLOADS" >workloads || return
  ! awk -v down="$(wc -l <down)" -v controllers=" ${controllers[*]} " '
    NR == FNR { ours[$1, $2]; next }
    { name = $3; is_seen = $5 >= $4; wanted = $6 - down; updated = $7; ready = $8; old = $9 - $7 - down }
    { needed = (wanted > 1 && index(controllers, " " name " ")) ? 1 : wanted }
    ($1, $2) in ours && (!is_seen || updated < wanted || ready < needed || old > 0) {
      print name, "has", ready, "of", $6, "pods ready, and", updated, "up to date"
    }' data/releases workloads | grep .
}

# The user may have turned it off. On a node that is down, it takes minutes to be moved.
has_dns() {
  local pods
  pods=$(kubectl --namespace kube-system get deployment coredns --ignore-not-found \
    --output 'jsonpath={.spec.replicas}/{.status.availableReplicas}') || return
  [[ -s down || ! $pods =~ ^[1-9][0-9]*/$ ]] || ! echo "CoreDNS has no pod available"
}

spares_are_ready() {
  kubectl --namespace kube-system get deployments coredns "${controllers[@]}" --ignore-not-found --output \
    'jsonpath={range .items[*]}{.metadata.name} {.spec.replicas} {.status.readyReplicas}{"\n"}{end}' >spares || return
  ! awk '$3 + 0 < $2 { print $1, "has", $3 + 0, "of", $2, "pods ready" }' spares | grep .
}

# Helm has just installed the CRDs of a first revision.
while read -r -u 3 namespace release revision; do
  ((revision == 1)) || wait_for 120 "the API to take the CRDs of $release" update_crds "$namespace" "$release"
done 3<data/releases
wait_for $LIMIT "the cloud controller to initialize every node" all_initialized
wait_for 120 "the API" delete_pods_that_wait_for_a_deleted_node
wait_while_it_advances $LIMIT "the pods of the add-ons" rolled_out
wait_for $LIMIT "CoreDNS" has_dns
((${#controllers[@]})) || exit 0
wait_for 120 "the API" keep_spares "${controllers[@]}"
# The only other node may be cordoned, tainted or full, and the cluster works without them.
[[ -s down ]] || (wait_for 60 "the spare pods" spares_are_ready) || say "going on without them"
