# shellcheck shell=bash
# kured reboots one node at a time, under a lock that only the node which took it gives back.

KURED_LOCK=weave.works/kured-node-lock

# A lock that a person has set, to pause all reboots, has no time of creation, and stays.
free_abandoned_reboot_lock() {
  local found version holder
  found=$(kubectl --namespace kube-system get daemonset kured --ignore-not-found \
    --output "jsonpath={.metadata.resourceVersion} {.metadata.annotations.${KURED_LOCK//./\\.}}") || return
  [[ $found =~ ^([0-9]+)\ \{\"nodeID\":\"([^\"]+)\".*\"created\": ]] || return 0
  version=${BASH_REMATCH[1]} holder=${BASH_REMATCH[2]}
  found=$(kubectl get node "$holder" --ignore-not-found --output name) || return
  [[ $found ]] || kubectl --namespace kube-system annotate daemonset kured --resource-version "$version" "$KURED_LOCK-"
}
