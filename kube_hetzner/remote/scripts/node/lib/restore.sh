# shellcheck shell=bash
# shellcheck disable=SC2154 # node and unit are set by the common and service libraries.
# Creates a cluster from a snapshot. data/snapshot is its name in a bucket, or is empty for a file that was sent ahead.

UPLOADED=/var/lib/kube-hetzner-restore
K3S_DATA=/var/lib/rancher/k3s

is_restore() { [[ -e data/snapshot ]]; }

# A machine that we did not order may hold a cluster, which a restore would wipe, or take for its own result.
# data/restore-id tells this stack's earlier tries from such a cluster.
claim_machine_for_restore() {
  [[ -e data/restore-id ]] || return 0
  ! cmp -s data/restore-id "$STATE/restore-id" || return 0
  if has_joined || [[ -e $K3S_DATA/server/db ]]; then
    fail "nothing was restored, as this host has a cluster's data already. Restore onto freshly installed hosts"
  fi
  mkdir -p "$STATE"
  install -m 600 data/restore-id "$STATE/restore-id"
}

# must_not_restore_beside PEER
must_not_restore_beside() {
  [[ ! -e data/restore-id ]] ||
    fail "nothing was restored, as a cluster still answers at $1. Restore onto freshly installed hosts"
}

restore_snapshot() {
  local snapshot
  clear_earlier_try
  snapshot=$(<data/snapshot)
  if [[ $snapshot ]]; then
    restore_from_bucket "$snapshot" ||
      fail "the snapshot was not restored. Check restore.snapshot, restore.k3s_token and the bucket"
  else
    snapshot=$(compgen -G "$UPLOADED/snapshot*") || fail "restore.file has not arrived here. Run \`up\` again"
    restore_from_file "$snapshot" || fail "the snapshot was not restored. Check restore.file and restore.k3s_token"
  fi
  touch "$STATE/restored"
}

# This node has never joined, so its etcd data and its keys are from a try that failed, and k3s would refuse another.
# The rest of k3s's folders stays: manifests, images, policies and the settings of containerd are the user's or ours.
clear_earlier_try() {
  systemctl stop "$unit"
  [[ -e $K3S_DATA/server/cred/passwd ]] || compgen -G "$K3S_DATA/server/db/*" >/dev/null || return 0
  rm -rf $K3S_DATA/server/{db,tls,cred}/* $K3S_DATA/server/{,agent-,node-}token $K3S_DATA/agent/*.{crt,key,kubeconfig}
  # Some of the deleted files may have come from node_setup.
  rm -f "$STATE/setup-applied"
  apply_setup
}

# restore_from_bucket NAME
restore_from_bucket() {
  local folder
  if reset_etcd "$1" data/restore.yaml; then return; fi
  # Many releases of k3s download a compressed snapshot, and then look for it under a wrong path.
  folder=$(sed -n 's/^etcd-snapshot-dir: //p' "$CONFIG/config.yaml")
  folder=${folder:-$K3S_DATA/server/db/snapshots}
  [[ $1 == *.zip && -s $folder/$1 && ! -d $K3S_DATA/server/db/etcd/member ]] && restore_from_file "$folder/$1"
}

# restore_from_file PATH: k3s gets it unpacked, which every release can restore.
restore_from_file() {
  local file=$1
  if [[ $1 == *.zip ]]; then
    file=$UPLOADED/unpacked
    (umask 077 && mkdir -p $UPLOADED && unzip_first_member "$1" >$file) 2>last-try || fail "could not unpack $1"
  fi
  # With the backups' bucket turned on, k3s would look for the file's path in there.
  echo 'etcd-s3: false' >no-bucket.yaml
  reset_etcd "$file" no-bucket.yaml
}

unzip_first_member() {
  python3 -I -c 'import shutil, sys, zipfile
archive = zipfile.ZipFile(sys.argv[1])
shutil.copyfileobj(archive.open(archive.infolist()[0]), sys.stdout.buffer)' "$1"
}

# reset_etcd SNAPSHOT OPTIONS: the options in that file hide the backups' options.
reset_etcd() {
  local options=$CONFIG/config.yaml.d/40-restore.yaml status=0
  say "restoring $1"
  install -m 600 "$2" "$options" 2>last-try || fail "could not write $options"
  # A reset does not read the option token-file. Unlike an argument, a variable is hidden from other users.
  K3S_TOKEN=$(<data/token) timeout 1800 \
    k3s server --cluster-reset "--cluster-reset-restore-path=$1" >last-try 2>&1 || status=$?
  rm "$options"
  # Some failures end with the status 0.
  ((status == 0)) && grep -q 'membership has been reset' last-try
}

delete_uploaded_snapshot() { rm -rf $UPLOADED; }

delete_other_nodes() { kubectl delete nodes --field-selector "metadata.name!=$node" --timeout 20s; }

# The snapshot's Velero would write to its old cluster's folder, and expire the backups there. Its pods stay bound to the
# old Nodes, so none runs before those are deleted.
make_volume_backups_read_only() {
  local velero=(kubectl --namespace velero) annotations locations location
  annotations=$("${velero[@]}" get deployment velero --ignore-not-found \
    --output 'jsonpath={.spec.template.metadata.annotations}') || return
  [[ $annotations == *kube-hetzner/* ]] || return 0 # A Velero of the user's own is not ours to change.
  locations=$("${velero[@]}" get backupstoragelocations.velero.io --output name) || return
  for location in $locations; do
    "${velero[@]}" patch "$location" --type merge --patch '{"spec": {"accessMode": "ReadOnly", "default": false}}' || return
  done
  "${velero[@]}" delete schedules.velero.io,jobs --all --wait=false || return
  kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy kube-hetzner-await-restore --ignore-not-found
}
