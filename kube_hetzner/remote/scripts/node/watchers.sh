#!/bin/bash
# Runs the services that data/services names on this control plane, and removes the others.
source lib/common.sh
source lib/machine.sh

PROGRAM=$HOME_OF_SCRIPTS/watch

for service in alerts healing; do
  unit=/etc/systemd/system/kube-hetzner-$service.service
  [[ ! -e $unit ]] || systemctl disable --quiet --now "${unit##*/}"
  rm -f $unit
done
rm -rf $PROGRAM
if [[ ! -s data/services ]]; then
  rm -rf $STATE/watch
  exit
fi

cp -r data/program $PROGRAM
while read -r service; do
  (cd $PROGRAM && python3 -BEs -c "import kube_hetzner.watch.$service.service") 2>last-try || fail "python3 cannot run the $service"
  printf '%s\n' '[Unit]' "Description=The cluster's $service" StartLimitIntervalSec=0 \
    '[Service]' "WorkingDirectory=$PROGRAM" "ExecStart=python3 -BEs -m kube_hetzner.watch $service" Restart=always RestartSec=5 \
    OOMScoreAdjust=-900 '[Install]' WantedBy=multi-user.target >"/etc/systemd/system/kube-hetzner-$service.service"
  new_units+=("kube-hetzner-$service")
done <data/services
start_new_units
