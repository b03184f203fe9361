# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE and HOME_OF_SCRIPTS are set by the machine library.
# Tells the API's load balancer whether this control plane is ready. The API itself tells only callers with a
# certificate, and a load balancer has none.

HEALTH_CHECK=kube-hetzner-health
# While this file is new, the check fails on purpose. It expires, in case the stop that it announced never comes.
WITHDRAWN=/run/kube-hetzner-withdrawn
IS_WITHDRAWN="[[ \$(find $WITHDRAWN -mmin -5 2>/dev/null) ]]"
# The load balancer drops a target after three failed checks, which are 3 s apart.
WITHDRAWAL_SECONDS=15

remove_health_check() {
  [[ -e /etc/systemd/system/$HEALTH_CHECK.socket ]] || return 0
  systemctl disable --quiet --now $HEALTH_CHECK.socket
  rm -f /etc/systemd/system/$HEALTH_CHECK{.socket,@.service} "$HOME_OF_SCRIPTS/withdraw"
}

# install_program NAME: takes its text from stdin.
install_program() {
  cat >"$HOME_OF_SCRIPTS/$1.new"
  chmod 755 "$HOME_OF_SCRIPTS/$1.new"
  mv "$HOME_OF_SCRIPTS/$1"{.new,}
}

# The program runs before every stop of k3s. Waiting helps nobody if this API does not answer, or is the only API.
# In an upgrade it is the first to run the new k3s, which then unpacks itself. The delay must not count against the API.
install_withdrawal() {
  install_program withdraw <<SCRIPT
#!/bin/bash
$IS_WITHDRAWN && exit
k3s kubectl version --client >/dev/null
(( \$(timeout 5 k3s kubectl get nodes --selector node-role.kubernetes.io/etcd --output name | wc -l) > 1 )) || exit 0
touch $WITHDRAWN
sleep $WITHDRAWAL_SECONDS
SCRIPT
}

install_health_check() {
  local address tls=/var/lib/rancher/k3s/server/tls
  [[ -e data/health-port ]] || { remove_health_check && return; }
  read -r address _ <"$STATE/private-network"
  install_program health <<SCRIPT
#!/bin/bash
while read -r -t 2 line && [[ \${line%\$'\r'} ]]; do :; done
status='503 Not ready'
$IS_WITHDRAWN || { curl -fsk --noproxy '*' --max-time 3 --output /dev/null \
  --cert $tls/client-admin.crt --key $tls/client-admin.key https://127.0.0.1:6443/readyz && status='200 OK'; }
printf 'HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n' "\$status"
SCRIPT
  install_withdrawal
  printf '%s\n' '[Unit]' CollectMode=inactive-or-failed '[Service]' "ExecStart=-$HOME_OF_SCRIPTS/health" \
    StandardInput=socket RuntimeMaxSec=10 LogLevelMax=warning >/etc/systemd/system/$HEALTH_CHECK@.service
  # With a limit on how often it is triggered, systemd would close the port for good after a burst.
  printf '%s\n' '[Socket]' "ListenStream=$address:$(<data/health-port)" FreeBind=yes Accept=yes TriggerLimitBurst=0 \
    '[Install]' WantedBy=sockets.target >/etc/systemd/system/$HEALTH_CHECK.socket
  new_units+=("$HEALTH_CHECK.socket")
}

# The lines that the health check adds to the unit of k3s.
health_check_settings() {
  [[ ! -e data/health-port ]] || printf '%s\n' "ExecStop=-$HOME_OF_SCRIPTS/withdraw" "ExecStopPost=rm -f $WITHDRAWN"
}
