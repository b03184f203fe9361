# shellcheck shell=bash
# What a node needs to answer on a Floating IP, and to finish its requests when it shuts down.

FLOATING_IPS=kube-hetzner-floating-ips
LAST_REQUESTS=kube-hetzner-last-requests

# Hetzner routes a Floating IP to its server, which must know it as its own. No DHCP client takes it off `lo`.
install_floating_ips() {
  local address file=/etc/systemd/system/$FLOATING_IPS.service
  if [[ -e $file ]]; then
    while read -r address; do
      grep -qsxF "$address" data/floating-ips || ip address delete "$address/32" dev lo || true
    done < <(sed -n 's|^ExecStart=ip address replace \(.*\)/32 .*|\1|p' $file)
    systemctl disable --quiet $FLOATING_IPS
    rm $file
  fi
  [[ -e data/floating-ips ]] || return 0
  {
    printf '%s\n' '[Service]' Type=oneshot
    sed 's|.*|ExecStart=ip address replace &/32 dev lo|' data/floating-ips
    printf '%s\n' '[Install]' WantedBy=multi-user.target
  } >$file
  systemctl enable --quiet --now $FLOATING_IPS
}

# At a shutdown, systemd ends pods only after the network has gone. This unit stops Traefik while there still is one,
# and after k3s, which would start it again.
install_last_requests() {
  cat >/etc/systemd/system/$LAST_REQUESTS.service <<UNIT
[Unit]
Description=Let Traefik finish its requests before a shutdown
After=network.target
Before=k3s.service k3s-agent.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStop=-bash -c 'systemctl is-system-running | grep -qx stopping && pkill -x traefik && while pkill -0 -x traefik; do sleep 0.5; done'
TimeoutStopSec=60

[Install]
WantedBy=multi-user.target
UNIT
  systemctl enable --quiet --now $LAST_REQUESTS
}
