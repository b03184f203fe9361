#!/bin/bash
# Runs daily on every node. k3s renews its one-year certificates only when it starts, and only in their last 120 days,
# or 90 in older releases. This also catches up with nodes that have left outside an `up`.
source lib/common.sh
source lib/kured.sh
source lib/origin.sh
source lib/restart.sh
source lib/service.sh

DUE=$((89 * 86400))

is_due() {
  local certificate
  for certificate in /var/lib/rancher/k3s/{agent,server/tls}/{client,serving}-*.crt; do
    [[ -e $certificate && $certificate != *-ca*.crt ]] || continue
    openssl x509 -in "$certificate" -noout -checkend $DUE >/dev/null || return 0
  done
  return 1
}

rm -f started
has_joined && systemctl is-active --quiet "$unit" || exit 0
point_at_a_living_server
[[ $role == agent ]] || free_abandoned_reboot_lock || say "could not look at kured's lock"
if is_due; then
  exec 8>/run/lock/kube-hetzner-roll
  flock --nonblock 8 || fail "a change is being applied. The next run is tomorrow"
  await_quorum
  say "restarting k3s, to renew its certificates"
  restart
fi
