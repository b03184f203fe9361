#!/bin/bash
# Joins the new workers, all at once. Then rolls each pool's settings out to the pool's workers that lack them.
# A Node's annotations say whether it has joined, and which revision of the settings it has, so no other is dialled.
# needs join.sh roll.sh
source lib/common.sh
source lib/api.sh
source lib/machine.sh
source lib/nodes.sh
source lib/parallel.sh
source lib/peers.sh

DIAL_LIMIT=180 # A server may be booting, after a resize.
SSH_HAS_FAILED=255

# visit NAME STEP
visit() {
  local outage deadline=$((SECONDS + DIAL_LIMIT))
  outage=$(<"data/nodes/$1/outage")
  until on_node "$1" "$2" </dev/null; do
    if (($? != SSH_HAS_FAILED)); then
      echo "The step $2 failed on $1. The lines above that start with its name say why." >>failures
    elif [[ $outage ]]; then
      echo "$outage" >>failures
    elif ((SECONDS >= deadline)); then
      echo "$1 has not answered SSH on the private network for $DIAL_LIMIT s. If it is dead or deleted," \
        "run kube-hetzner replace $1" >>failures
    else
      sleep 5
      continue
    fi
    return 1
  done
}

join_worker() { visit "$1" join; }

revision_for() { cat "data/pools/$(<"data/nodes/$1/pool")/revision"; }
note_revision() { kubectl annotate node "$1" --overwrite "kube-hetzner/revision=$(revision_for "$1")" || is_gone "$1"; }

roll_worker() {
  # Unlike `say`, this fails if Pulumi has been killed. A failure in another pool also ends the rollout.
  [[ ! -e failures ]] && echo "$node: $step: updating $1" >&2 || return
  visit "$1" roll && wait_for 120 "the API" note_revision "$1"
}

roll_pool() {
  local outdated
  mapfile -t outdated < <(awk -v revision="$(<"data/pools/$1/revision")" \
    'FILENAME == "nodes" { has[$1] = $2 ""; next } has[$1] != revision ""' nodes "data/order/$1")
  at_a_time "$(<"data/pools/$1/max-unavailable")" roll_worker "${outdated[@]}"
}

report_failures() {
  [[ -e failures ]] || exit 1
  while read -r failure; do say "$failure"; done <failures
  exit 1
}

unpack_hosts
wait_for 300 "the API" use_any_api

wait_for 120 "the API" nodes_with '{.metadata.annotations.kube-hetzner/ssh}'
mapfile -t new < <(awk 'FILENAME == "nodes" { if (NF > 1) joined[$1]; next } !($1 in joined)' nodes data/order/*)
wait_for 120 "the API" delete_passwords "${new[@]}" # A machine may have been installed afresh since a join that failed.
all_at_once join_worker "${new[@]}" || report_failures

wait_for 120 "the API" nodes_with '{.metadata.annotations.kube-hetzner/revision}'
mapfile -t pools < <(ls data/order)
all_at_once roll_pool "${pools[@]}" || report_failures
