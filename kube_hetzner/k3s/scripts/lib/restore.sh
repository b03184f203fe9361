# shellcheck shell=bash
# shellcheck disable=SC2154 # node and unit are set by the common and service libraries.
# Creates a cluster from a snapshot. data/snapshot is its name in a bucket, or is empty for a file that was sent ahead.

UPLOADED=/var/lib/kube-hetzner-restore

is_restore() { [[ -e data/snapshot ]]; }

# A machine that we did not order may hold a cluster, which a restore would wipe, or take for its own result.
# data/restore-id tells this stack's earlier tries from that.
claim_machine_for_restore() {
  [[ -e data/restore-id ]] || return 0
  ! cmp -s data/restore-id "$STATE/restore-id" || return 0
  if has_joined || [[ -e /var/lib/rancher/k3s/server/db ]]; then
    fail "nothing was restored, as this host has a cluster's data already. Restore onto freshly installed hosts"
  fi
  install -D -m 600 data/restore-id "$STATE/restore-id"
}

# must_not_restore_beside PEER
must_not_restore_beside() {
  [[ ! -e data/restore-id ]] ||
    fail "nothing was restored, as a cluster still answers at $1. Restore onto freshly installed hosts"
}

restore_snapshot() {
  local source=$CONFIG/config.yaml.d/40-restore.yaml status=0 snapshot
  local suspects="restore.snapshot, restore.k3s_token and the bucket"
  snapshot=$(<data/snapshot)
  if [[ ! $snapshot ]]; then
    suspects="restore.file and restore.k3s_token"
    snapshot=$(compgen -G "$UPLOADED/snapshot*") || fail "restore.file has not arrived here. Run \`up\` again"
  fi
  say "restoring $snapshot"
  # This node has never joined, so what is here is from a try that failed, and k3s would refuse another.
  systemctl stop "$unit"
  rm -rf /var/lib/rancher/k3s/{server,agent}
  install -m 600 data/restore.yaml "$source"
  # A reset does not read the option token-file. Unlike an argument, a variable is hidden from other users.
  K3S_TOKEN=$(<data/token) timeout 1800 \
    k3s server --cluster-reset "--cluster-reset-restore-path=$snapshot" >last-try 2>&1 || status=$?
  rm "$source"
  # Some failures end with the status 0.
  if ((status != 0)) || ! grep -q 'membership has been reset' last-try; then
    fail "the snapshot was not restored. Check $suspects"
  fi
  touch "$STATE/restored"
}

delete_uploaded_snapshot() { rm -rf $UPLOADED; }

delete_other_nodes() { kubectl delete nodes --field-selector "metadata.name!=$node" --timeout 20s; }
