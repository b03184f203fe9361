#!/bin/bash
# Reboots this machine, unless a change is being applied or etcd needs it.
source lib/common.sh
source lib/restart.sh
source lib/service.sh

must_be_this_machine
exec 8>/run/lock/kube-hetzner-roll
flock --nonblock 8 || fail "an up is changing this node. Wait until it has ended"
# Another member may have failed during the drain.
await_quorum
say "rebooting"
# The delay lets this connection end first.
systemd-run --quiet --on-active=1 --timer-property=AccuracySec=100ms systemctl reboot
