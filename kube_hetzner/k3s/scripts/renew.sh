#!/bin/bash
# Runs daily on every node. k3s renews its one-year certificates only when it starts, and only in their last 90 days.
source lib/common.sh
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
if has_joined && systemctl is-active --quiet "$unit" && is_due; then
  exec 8>/run/lock/kube-hetzner-roll
  flock --nonblock 8 || fail "a change is being applied. The next run is tomorrow"
  await_quorum
  say "restarting k3s, to renew its certificates"
  restart
fi
