#!/bin/bash
# Readies a new machine, with no need for the private network or another node. Prints the host key that it makes.
source lib/common.sh
source lib/download.sh

BOOT_LIMIT=300

if command -v cloud-init >/dev/null; then
  say "waiting for the first boot to end"
  # Any status will do but the time-out's: cloud-init exits 2 on mere warnings.
  timeout $BOOT_LIMIT cloud-init status --wait >/dev/null 2>&1 || (($? != 124)) || {
    cp /var/log/cloud-init-output.log last-try || true
    fail "cloud-init has not ended after $BOOT_LIMIT s"
  }
fi

# No pod starts where the kernel has AppArmor and the image lacks its parser, as Hetzner's Debian has.
if grep -qs Y /sys/module/apparmor/parameters/enabled && ! command -v apparmor_parser >/dev/null; then
  say "installing apparmor"
  DEBIAN_FRONTEND=noninteractive timeout 600 \
    sh -c 'apt-get -q update && apt-get -qy -o DPkg::Lock::Timeout=300 install apparmor' >last-try 2>&1 ||
    fail "could not install apparmor"
fi

install_k3s

if [[ -e data/exposed-host-key ]]; then
  key=/etc/ssh/ssh_host_ed25519_key
  [[ -e $key ]] || ssh-keygen -q -t ed25519 -N '' -C '' -f $key
  systemctl try-reload-or-restart ssh.service
  cut -d ' ' -f 1,2 $key.pub
fi
