# shellcheck shell=bash
# Keeps the nodes that hold data on their own disks, unless the user has said that it may go. The controller decides.

# may_lose_their_disks NAME...: says which claims stand in the way.
may_lose_their_disks() {
  local name claim
  wait_for 120 "the API" decide claims-that-would-be-lost "$@"
  [[ -s decision ]] || return 0
  while read -r name claim; do say "$name holds the local volume of the claim $claim"; done <decision
  say "every server stays, as that data would be lost. Copy it and delete the claim," \
    "or name the claim in addons.local_storage.disposable_claims"
  return 1
}

# delete_disposable_claims NAME...: their pods would wait for ever for a node that is gone. A StatefulSet claims anew.
delete_disposable_claims() {
  local claim
  wait_for 120 "the API" decide claims-to-delete "$@"
  while read -r -u 3 claim; do
    say "deleting the claim $claim, whose node leaves"
    wait_for 120 "the API" kubectl --namespace "${claim%/*}" delete pvc "${claim#*/}" --ignore-not-found --wait=false
  done 3<decision
}
