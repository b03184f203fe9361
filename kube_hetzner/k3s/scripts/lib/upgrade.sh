# shellcheck shell=bash
# shellcheck disable=SC2154 # role is set by the service library.
# What must hold before a node runs a newer k3s.
source lib/snapshot.sh

minor() { cut -d . -f 2 <<<"$1"; }

# check_version_step FROM TO
check_version_step() {
  (($(minor "$2") - $(minor "$1") <= 1)) ||
    fail "k3s cannot skip a minor version. From $1, set k3s_version to a v1.$(($(minor "$1") + 1)) first"
}

list_versions() { kubectl get nodes --selector node-role.kubernetes.io/etcd --output 'jsonpath={..kubeletVersion}' >versions; }

# Takes a snapshot, unless a control plane runs the new version already.
snapshot_before_upgrade() {
  [[ $role == server ]] && ! grep -q '^etcd-disable-snapshots: true' data/config.yaml || return 0
  # The API may still be starting, after a resize.
  wait_for "$START_LIMIT" "the API, to take a snapshot. To upgrade without one, turn backups.enabled off" list_versions
  grep -qwFf data/version versions || take_snapshot before-upgrade "Nothing was upgraded. Correct backups.s3 first, in an up of its own"
}
