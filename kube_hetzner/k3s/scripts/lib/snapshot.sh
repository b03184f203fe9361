# shellcheck shell=bash
# Takes snapshots of etcd. k3s reads their place and their retention from its configuration.

# take_snapshot NAME ADVICE
take_snapshot() {
  say "taking a snapshot"
  timeout 900 k3s etcd-snapshot save --name "$1" >last-try 2>&1 || fail "the snapshot failed. $2"
  # k3s thins out only the scheduled ones by itself.
  timeout 300 k3s etcd-snapshot prune --name "$1" >last-try 2>&1 || say "older snapshots named $1 could not be deleted"
}
