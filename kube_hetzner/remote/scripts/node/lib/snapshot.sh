# shellcheck shell=bash
# Takes snapshots of etcd. k3s reads their place and their retention from its configuration.

# is_listed SCHEME NAME
is_listed() { awk -v scheme="$1://" -v name="$2" '$1 == name && index($2, scheme) == 1' snapshots | grep -q .; }

# k3s only logs a copy that it could not write, and reports success.
snapshot_is_missing() {
  journalctl --identifier k3s --since -15min --output cat | grep -i 'snapshot' | tail -n 5 >>last-try || true
  fail "$1"
}

# save_snapshot PREFIX ADVICE: sets `saved` to its name. The advice is for a bucket that does not take it.
# k3s then keeps only the newest objects in the bucket that start with the prefix, as many as its retention says.
save_snapshot() {
  say "taking a snapshot"
  timeout 900 k3s etcd-snapshot save --name "$1" >last-try 2>&1 || fail "the snapshot failed. $2"
  saved=$(sed -n 's/.*Snapshot \([^ ]*\) saved.*/\1/p' last-try | tail -n 1)
  timeout 300 k3s etcd-snapshot list >snapshots 2>>last-try || fail "the snapshots could not be listed. $2"
  is_listed file "$saved" || snapshot_is_missing "the snapshot was not saved. Check that this node's disk has room"
  if grep -q '^etcd-s3: true' /etc/rancher/k3s/config.yaml && ! is_listed s3 "$saved"; then
    snapshot_is_missing "the snapshot did not reach the bucket, whose keys must be allowed to write. $2"
  fi
}

# take_snapshot OCCASION ADVICE: also thins out this occasion's snapshots on the disk, where k3s would keep them all.
take_snapshot() {
  local prefix
  prefix=$(<data/snapshot-prefix)-$1
  save_snapshot "$prefix" "$2"
  timeout 300 k3s etcd-snapshot prune --name "$prefix" >last-try 2>&1 || say "older snapshots named $prefix could not be deleted"
}
