# shellcheck shell=bash
# Questions about nodes. A check that fails prints the nodes that stand in its way.

READY='{.status.conditions[?(@.type=="Ready")].status}'
UNINITIALIZED='{.spec.taints[?(@.key=="node.cloudprovider.kubernetes.io/uninitialized")].effect}'

# nodes_with JSONPATH [FLAG...]: writes each node's name and JSONPATH's value to the file `nodes`.
nodes_with() {
  kubectl get node --output "jsonpath={range .items[*]}{.metadata.name} $1{'\n'}{end}" "${@:2}" >nodes
}

# It is false if the API does not answer.
is_gone() {
  local found
  found=$(kubectl get node "$1" --ignore-not-found --output name) && [[ ! $found ]]
}

is_wanted() { grep -qxF -- "$1" data/wanted; }

# no_wanted_node JSONPATH REGEX COMPLAINT
no_wanted_node() {
  nodes_with "$1" || return
  ! awk -v pattern="$2" -v complaint="$3" \
    'NR == FNR { wanted[$1]; next } $1 in wanted && $2 ~ pattern { print $1, complaint }' data/wanted nodes | grep .
}

# A node that has been a member before has our annotation. Its outage must not block work on other nodes.
newcomers_are_ready() {
  no_wanted_node "$READY/{.metadata.annotations.kube-hetzner/member}" '^(False|Unknown)?/$' "is not Ready"
}

all_initialized() { no_wanted_node "$UNINITIALIZED" . "waits for the cloud controller"; }

# await_cloud_controller SECONDS: waits only if a cloud controller has ever run, as the user may be about to install it.
await_cloud_controller() {
  wait_for 120 "the API" nodes_with "$UNINITIALIZED"
  if grep -q ' $' nodes; then wait_for "$1" "the cloud controller to open the new nodes" all_initialized; fi
}

not_ready() { nodes_with "$READY" && awk '$2 != "True" { print $1 }' nodes; }

# delete_passwords NAME...: k3s admits a name only with the password that first came with it. That Secret goes with the
# Node, but stays for over ten minutes if no Node ever registered.
delete_passwords() {
  (($# == 0)) || kubectl --namespace kube-system delete secret --ignore-not-found --wait=false "${@/%/.node-password.k3s}"
}
