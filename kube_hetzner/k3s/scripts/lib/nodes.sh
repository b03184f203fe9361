# shellcheck shell=bash
# Questions about the nodes in data/wanted. Each prints the nodes that stand in the way.

nodes_where() { kubectl get nodes --output "jsonpath={range .items[*]}{.metadata.name} $1{'\n'}{end}"; }

# all_wanted_match JSONPATH REGEX COMPLAINT
all_wanted_match() {
  nodes_where "$1" >nodes || return
  awk -v pattern="$2" '$2 ~ pattern { print $1 }' nodes >matching
  grep -vxFf matching data/wanted >others || return 0
  sed "s/\$/ $3/" others
  return 1
}

all_ready() { all_wanted_match '{.status.conditions[?(@.type=="Ready")].status}' '^True$' "is not Ready"; }

all_initialized() {
  all_wanted_match '{.spec.taints[?(@.key=="node.cloudprovider.kubernetes.io/uninitialized")].effect}' '^$' \
    "waits for the cloud controller"
}
