# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE and HOME_OF_SCRIPTS are set by the machine library.
# Tells the API's load balancer whether this control plane is ready. The API itself tells only those with a
# certificate, and a load balancer has none.

HEALTH_CHECK=kube-hetzner-health

remove_health_check() {
  [[ -e /etc/systemd/system/$HEALTH_CHECK.socket ]] || return 0
  systemctl disable --quiet --now $HEALTH_CHECK.socket
  rm /etc/systemd/system/$HEALTH_CHECK{.socket,@.service}
}

install_health_check() {
  local address
  [[ -e data/health-port ]] || { remove_health_check && return; }
  read -r address _ <"$STATE/private-network"
  cat >"$HOME_OF_SCRIPTS/health.new" <<'SCRIPT'
#!/bin/bash
while read -r -t 2 line && [[ ${line%$'\r'} ]]; do :; done
tls=/var/lib/rancher/k3s/server/tls status='503 Not ready'
curl -fsk --noproxy '*' --max-time 3 --output /dev/null --cert $tls/client-admin.crt --key $tls/client-admin.key \
  https://127.0.0.1:6443/readyz && status='200 OK'
printf 'HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n' "$status"
SCRIPT
  chmod 755 "$HOME_OF_SCRIPTS/health.new"
  mv "$HOME_OF_SCRIPTS"/health{.new,}
  printf '%s\n' '[Unit]' CollectMode=inactive-or-failed '[Service]' "ExecStart=-$HOME_OF_SCRIPTS/health" \
    StandardInput=socket RuntimeMaxSec=10 LogLevelMax=warning >/etc/systemd/system/$HEALTH_CHECK@.service
  # With a limit on how often it is triggered, systemd would close the port for good after a burst.
  printf '%s\n' '[Socket]' "ListenStream=$address:$(<data/health-port)" FreeBind=yes Accept=yes TriggerLimitBurst=0 \
    '[Install]' WantedBy=sockets.target >/etc/systemd/system/$HEALTH_CHECK.socket
  systemctl enable --quiet --now $HEALTH_CHECK.socket
}
