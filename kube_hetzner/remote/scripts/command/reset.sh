#!/bin/bash
# Makes this control plane the only member of etcd, with the data that it has. Prints where a copy of that data is.
source lib/common.sh
source lib/recovery.sh
source lib/service.sh

must_be_this_machine
say "stopping k3s"
systemctl stop k3s
say "copying etcd's data"
cp -a $ETCD "$KEPT" 2>last-try || {
  rm -rf "$KEPT"
  systemctl start --no-block k3s
  fail "could not copy etcd's data, so nothing was reset. Make room on this node's disk"
}

# k3s refuses a reset while it names a server to join, or after an earlier reset that was cut short.
rm -f $ORIGIN "${ETCD%/*}/reset-flag"
# After a crash, etcd's log may not say of its last entries that they are committed, though its database has them. The
# reset drops those entries, and a member that later replayed the log would always differ from this member. With a raft
# snapshot taken during the reset, new members get this database instead of the log.
options=$CONFIG/config.yaml.d/45-reset.yaml
trap 'rm -f $options' EXIT
echo 'etcd-arg+: [snapshot-count=1]' >$options
say "making this the only member"
# A reset does not read the option token-file, and some of its failures end with the status 0.
if ! K3S_TOKEN=$(<$CONFIG/token) timeout 1800 k3s server --cluster-reset >last-try 2>&1 ||
  ! grep -q 'membership has been reset' last-try; then
  fail "k3s did not reset etcd. The data from before is in $KEPT"
fi
rm $options
start_k3s
await_node
echo "$KEPT"
