#!/bin/bash
# Runs every minute on each control plane. A Node that was deleted comes back bare, with the taints that it first had.
source lib/common.sh
source lib/nodes.sh
source lib/taints.sh

# The new Node has another range for its pods, so its older pods keep addresses that nothing routes.
# Kubernetes would have deleted them too, had the Node stayed away for a minute.
delete_pods_of_the_earlier_node() {
  local registered namespace pod started uses_host_network
  registered=$(kubectl get node "$1" --output 'jsonpath={.metadata.creationTimestamp}')
  kubectl get pods --all-namespaces --field-selector "spec.nodeName=$1,status.phase=Running" --output \
    'jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {.status.startTime} {.spec.hostNetwork}{"\n"}{end}' >running
  while read -r -u 3 namespace pod started uses_host_network; do
    if [[ $uses_host_network != true && $started < $registered ]]; then
      kubectl --namespace "$namespace" delete pod "$pod" --ignore-not-found --wait=false
    fi
  done 3<running
}

work=$(mktemp -d -p /run)
trap 'rm -rf "$work"' EXIT
cd "$work" && mkdir data

nodes_with "$READY/{.metadata.annotations.kube-hetzner/member}" --selector 'kube-hetzner/node,kube-hetzner/node!=leaving' || exit 0
awk '$2 == "True/" { print $1 }' nodes | grep . >bare || exit 0
kubectl --namespace kube-system get configmap kube-hetzner-nodes --ignore-not-found --output 'jsonpath={.binaryData.records}' >stored
[[ -s stored ]] || exit 0
base64 -d stored | tar -xz

for record in records/*; do
  name=$(<"$record/name")
  grep -qxF -- "$name" bare || continue
  say "giving $name its labels, annotations and taints again"
  # Kubernetes' and Cilium's taints come and go by themselves. All other taints are from the node's own configuration.
  had=$(kubectl get node "$name" --output 'jsonpath={range .spec.taints[*]}{.key}={.value}:{.effect}{"\n"}{end}' |
    sed -E '/^node\.(kubernetes|cloudprovider\.kubernetes|cilium)\.io\//d; s/=:/:/' | paste -sd ' ')
  kubectl annotate node "$name" --overwrite "kube-hetzner/taints=$had"
  echo "$name $(<"$record/taints")" >data/taints
  apply_taints
  delete_pods_of_the_earlier_node "$name"
  for key in ssh revision; do
    kubectl annotate node "$name" "kube-hetzner/$key=$(<"$record/$key")" || true # One that is already there is newer.
  done
  kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename "$record/node.json"
done
