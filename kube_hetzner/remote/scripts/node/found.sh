#!/bin/bash
# Starts the cluster's etcd, from nothing or from a snapshot, unless another control plane already runs it.
# Prints `restored` if the cluster is a snapshot's, and then the hash of its CA.
# needs mend.sh renew.sh lib/private-network.sh
source lib/common.sh
source lib/download.sh
source lib/restore.sh
source lib/service.sh
source lib/setup.sh

# Every try is sent a copy of its own.
trap delete_uploaded_snapshot EXIT
claim_machine_for_restore

if ! has_joined; then
  install_node
  decide server-to-join found
  if read -r peer <decision; then
    must_not_restore_beside "$peer"
    say "joining the cluster that answers at $peer"
    set_origin "server: https://$peer:6443"
  else
    say "creating the cluster"
    set_origin "cluster-init: true"
    if is_restore; then restore_snapshot; fi
  fi
  start_k3s
  await_node
  if [[ -e $STATE/restored ]]; then
    wait_for 180 "the snapshot's backups of volumes to be read-only" make_volume_backups_read_only
    wait_for 180 "the snapshot's Nodes to go" delete_other_nodes
  fi
  # With this flag, a machine that lost its data would create a second cluster.
  sed -i '/^cluster-init:/d' $ORIGIN
  [[ -s $ORIGIN ]] || rm $ORIGIN
  mark_joined
fi

[[ ! -e $STATE/restored ]] || echo restored
sed -n 's/^K10\([0-9a-f]*\)::.*/\1/p' /var/lib/rancher/k3s/server/token
