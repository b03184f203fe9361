#!/bin/bash
# Gives the services for alerts and healing their settings, and each control plane their program.
# needs watchers.sh
source lib/common.sh
source lib/nodes.sh
source lib/peers.sh

EDITION=kube-hetzner/watch # This annotation says which program a control plane has.
MARK=node.kubernetes.io/out-of-service
edition=$(<data/edition)

ask() { wait_for 120 "the API" "$@"; }
in_system() { kubectl --namespace kube-system "$@"; }
is_on() { grep -qx "$1" data/pools/watch/services; }

store_settings() {
  in_system create secret generic kube-hetzner-watch --from-file data/settings --dry-run=client --output yaml |
    kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename -
}

# Nobody else would take healing's mark off a node that comes back.
remove_marks() {
  local name mark
  nodes_with "{.spec.taints[?(@.key==\"$MARK\")].value}" || return
  while read -r -u 3 name mark; do
    [[ $mark != kube-hetzner ]] || kubectl taint node "$name" "$MARK-" || return
  done 3<nodes
}

if [[ $edition ]]; then ask store_settings; else ask in_system delete secret kube-hetzner-watch --ignore-not-found; fi

ask nodes_with "edition={.metadata.annotations.$EDITION} {.metadata.annotations.kube-hetzner/ssh}"
while read -r -u 3 name has ssh; do
  if [[ $has == "edition=$edition" ]] || ! grep -qxF -- "$name" data/control-planes; then continue; fi
  address_node "$name" "$ssh"
  echo watch >"data/nodes/$name/pool"
  if on_node "$name" watchers; then
    ask kubectl annotate node "$name" --overwrite "$EDITION=$edition"
  elif [[ $edition ]]; then # Without the Secret, a service that is left does nothing.
    fail "$name did not get the services for alerts and healing. If it is down, start it or replace it"
  fi
done 3<nodes

for service in alerts healing; do
  if is_on $service; then
    wait_for 120 "a control plane to lead the $service" in_system get lease kube-hetzner-$service
  else
    ask in_system delete lease,configmap kube-hetzner-$service --ignore-not-found
  fi
done
is_on healing || ask remove_marks
# The next `up` can only pause the services once they have made this.
[[ -z $edition ]] || wait_for 120 "the services to begin their work" in_system get configmap kube-hetzner-pauses
[[ $edition ]] || ask in_system delete configmaps --selector kube-hetzner/watch
