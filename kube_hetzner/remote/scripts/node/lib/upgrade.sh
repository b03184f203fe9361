# shellcheck shell=bash
# shellcheck disable=SC2154 # role is set by the service library.
# What must hold before a node runs a newer k3s.
source lib/download.sh
source lib/snapshot.sh

# As Pulumi orders them: a release candidate comes before its release.
is_ahead() { ! printf '%s\n' "${1/-rc/\~}" "${2/-rc/\~}" | sort --version-sort --check=quiet; }

minor() { cut -d . -f 2 <<<"$1"; }

# The minor version after each of these releases brings a new etcd, which is safe to reach only from this release on.
FIRST_READY_FOR_NEXT_ETCD=([33]=v1.33.7+k3s3 [36]=v1.36.2+k3s1)

# check_version_step FROM TO
check_version_step() {
  local from to ready
  from=$(minor "$1") to=$(minor "$2")
  ready=${FIRST_READY_FOR_NEXT_ETCD[from]-$1}
  if [[ $role == server ]] && ((to > from)) && is_ahead "$ready" "$1"; then
    fail "the new etcd of v1.$((from + 1)) could lose its quorum. From $1, set k3s_version to $ready first"
  fi
  ((to - from <= 1)) || fail "k3s cannot skip a minor version. From $1, set k3s_version to a v1.$((from + 1)) first"
}

list_versions() { kubectl get nodes --selector node-role.kubernetes.io/etcd --output 'jsonpath={..kubeletVersion}' >versions; }

# Takes a snapshot, unless a control plane runs the new version already.
snapshot_before_upgrade() {
  [[ $role == server ]] && ! grep -q '^etcd-disable-snapshots: true' data/config.yaml || return 0
  # The API may still be starting, after a resize.
  wait_for "$START_LIMIT" "the API, to take a snapshot. To upgrade without one, turn backups.enabled off" list_versions
  grep -qwFf data/version versions || take_snapshot before-upgrade "Nothing was upgraded. Correct backups.s3 first, in an up of its own"
}
