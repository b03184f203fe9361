# shellcheck shell=bash
# Empties nodes.
source lib/spares.sh

# Marks the nodes that we cordoned, as against the nodes that their operator did.
CORDONED=kube-hetzner/cordoned

cordon() {
  local name found
  for name; do
    found=$(kubectl get node "$name" --ignore-not-found --output 'jsonpath={.metadata.name}{.spec.unschedulable}') || return
    [[ $found == "$name" ]] || continue
    kubectl patch node "$name" --patch \
      "{\"metadata\": {\"labels\": {\"$CORDONED\": \"true\"}}, \"spec\": {\"unschedulable\": true}}" || return
  done
}

# uncordon_all [FLAG...]: the flags narrow down which of the nodes that we cordoned are opened.
uncordon_all() {
  local name
  kubectl get nodes --selector $CORDONED --output name "$@" >cordoned || return
  while read -r name; do
    kubectl patch "$name" --patch \
      "{\"metadata\": {\"labels\": {\"$CORDONED\": null}}, \"spec\": {\"unschedulable\": null}}" || return
  done <cordoned
}

# Pods on such a node never finish terminating, and go with the Node.
is_dead() {
  local status
  status=$(kubectl get node "$1" --ignore-not-found --output 'jsonpath={.status.conditions[?(@.type=="Ready")].status}') &&
    [[ ! $status || $status == Unknown ]]
}

# In short tries, so as to notice a node that has just died.
drain() {
  local limit deadline
  limit=$(<data/drain-timeout)
  deadline=$((SECONDS + limit))
  say "draining $1"
  until is_dead "$1" ||
    k3s kubectl drain "$1" --ignore-daemonsets --delete-emptydir-data --force --timeout 10s >"drain-$1" 2>&1; do
    if ((SECONDS >= deadline)); then
      awk '!seen[$0]++' "drain-$1" | tail -n 12 >&2 || true
      say "$1 was not drained within the drain_timeout of $limit s"
      [[ -e data/drain-force ]]
      return
    fi
    sleep 0.5
  done
  await_unmounts "$1"
}

# The kubelet reports an unmount up to ten seconds late. If it stops before that, Kubernetes takes the volume to be in
# use for six more minutes, and the evicted pod cannot start. A DaemonSet's volume stays mounted, hence the limit.
await_unmounts() {
  local deadline=$((SECONDS + 30))
  while [[ $(kubectl get node "$1" --ignore-not-found --output 'jsonpath={.status.volumesInUse}') ]] &&
    ((SECONDS < deadline)) && ! is_dead "$1"; do
    sleep 1
  done
}

# drain_pool POOL NAME...: a pool that is no longer in the settings is drained one node at a time.
drain_pool() { at_a_time "$(cat "data/pools/$1/max-unavailable" 2>/dev/null || echo 1)" drain "${@:2}"; }
