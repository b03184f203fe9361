#!/bin/bash
# k3s writes its manifest for local storage at every start, which makes `local-path` a default class. So k3s is told
# to skip that file, and applies a copy that says what the settings do.
set -euo pipefail

MANIFESTS=/var/lib/rancher/k3s/server/manifests
ORIGINAL=$MANIFESTS/local-storage.yaml
# When local storage is turned off, k3s deletes what is in a folder of that name.
COPY=$MANIFESTS/local-storage/local-path.yaml
UNIT=kube-hetzner-local-storage
INSTALLED=/usr/local/lib/kube-hetzner/local-storage

if [[ ${1-} == install ]]; then
  mkdir -p "${INSTALLED%/*}"
  install "$0" $INSTALLED
  install -m 644 -t /etc/kube-hetzner data/local-path-is-default
  install -d -m 700 $MANIFESTS "${COPY%/*}"
  touch $ORIGINAL.skip
  printf '%s\n' '[Service]' Type=oneshot "ExecStart=$INSTALLED" >/etc/systemd/system/$UNIT.service
  printf '%s\n' '[Path]' "PathChanged=$ORIGINAL" '[Install]' WantedBy=paths.target >/etc/systemd/system/$UNIT.path
  systemctl enable --quiet --now $UNIT.path
fi

[[ -e $ORIGINAL ]] || exit 0
sleep 1 # k3s may have made the file, and not yet filled it.
sed -E "s|(is-default-class:).*|\1 \"$(</etc/kube-hetzner/local-path-is-default)\"|" $ORIGINAL >$COPY.$$
mv $COPY.$$ $COPY
