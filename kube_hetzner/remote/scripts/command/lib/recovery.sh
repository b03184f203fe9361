# shellcheck shell=bash
# shellcheck disable=SC2034 # The steps that source this use them.
# Where etcd's data is, and where a recovery keeps it. The copy is outside k3s's folder, so no later step removes it.

ETCD=/var/lib/rancher/k3s/server/db/etcd
KEPT=/var/lib/rancher/etcd-before-recovery-$(date --utc +%Y%m%dT%H%M%SZ)
