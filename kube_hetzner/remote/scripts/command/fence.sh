#!/bin/bash
# Keeps a control plane out of an etcd that is being reset. With its data, it could help to form a second cluster.
source lib/common.sh
source lib/recovery.sh
source lib/service.sh

must_be_this_machine
say "stopping k3s"
systemctl disable --quiet --now k3s
if [[ -d $ETCD ]]; then
  mv $ETCD "$KEPT"
  say "its data is now in $KEPT"
fi
# With this, `join` does its work again.
rm -f $STATE/joined
