# shellcheck shell=bash
# shellcheck disable=SC2154 # node and step are set by common.sh
# What a node needs to answer on a Floating IP, and to finish its requests when it shuts down.

FLOATING_IPS=kube-hetzner-floating-ips
HANDOVER=kube-hetzner-handover
LAST_REQUESTS=kube-hetzner-last-requests

# Hetzner routes a Floating IP to its server, which must know it as its own. No DHCP client takes it off `lo`.
# `roll` comes before an address moves. So an address that another pool takes stays until `end_handover` removes it.
install_floating_ips() {
  local address listed=() kept=() file=/etc/systemd/system/$FLOATING_IPS.service
  [[ ! -e data/floating-ips ]] || mapfile -t listed <data/floating-ips
  if [[ -e $file ]]; then
    while read -r address; do
      if grep -qsxF "$address" data/floating-ips; then
        continue
      elif [[ $step == roll ]] && grep -qsxF "$address" data/all-floating-ips; then
        kept+=("$address")
      else
        ip address delete "$address/32" dev lo || true
      fi
    done < <(sed -n 's|^ExecStart=ip address replace \(.*\)/32 .*|\1|p' $file)
    systemctl disable --quiet $FLOATING_IPS
    rm $file
  fi
  if ((${#listed[@]} + ${#kept[@]})); then
    {
      printf '%s\n' '[Service]' Type=oneshot
      printf 'ExecStart=ip address replace %s/32 dev lo\n' "${listed[@]}" "${kept[@]}"
      printf '%s\n' '[Install]' WantedBy=multi-user.target
    } >$file
    systemctl enable --quiet --now $FLOATING_IPS
  fi
  # This list is for the timer. It is written even with no handover, as the timer may just be waiting for its turn.
  mkdir -p "$HOME_OF_SCRIPTS/data"
  printf '%s\n' "${listed[@]}" | sed '/^$/d' >"$HOME_OF_SCRIPTS/data/floating-ips"
  if ((${#kept[@]})); then
    # Under the name `roll` it takes that step's lock, so it never runs while an edit is being undone.
    install_timer $HANDOVER "/bin/bash -c 'source lib/common.sh; source lib/service.sh; end_handover' roll" \
      OnActiveSec=5s OnUnitActiveSec=5s AccuracySec=1s
  elif [[ -e /etc/systemd/system/$HANDOVER.timer ]]; then
    systemctl disable --quiet --now $HANDOVER.timer
    rm /etc/systemd/system/$HANDOVER.{timer,service}
  fi
}

# `membership` takes the ingress label off a Node only after the address has moved. With no answer, the address stays.
end_handover() {
  local label
  label=$(as_node get node "$node" --output 'jsonpath={.metadata.labels.kube-hetzner/ingress}') || return 0
  [[ $label ]] || pkill -0 -x traefik || install_floating_ips
}

# At a shutdown, systemd ends pods only after the network has gone. This unit stops Traefik while the network is up,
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
  new_units+=("$LAST_REQUESTS")
}
