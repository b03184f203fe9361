#!/bin/bash
# Prints what the `kube-hetzner` command wants to know: a line for each fact, which starts with its name.
# It changes nothing and must be quick, so unlike a step it takes no lock, and leaves out what it cannot find out.
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C

DATA=/var/lib/rancher/k3s
TLS=$DATA/server/tls
HELM=labelSelector=app.kubernetes.io/managed-by%3DHelm
unit=k3s-agent
[[ $(<data/role) == agent ]] || unit=k3s

# get ADDRESS PATH [FLAG...]
get() {
  curl -fs --noproxy '*' --max-time "$(<data/limit)" --cacert $TLS/server-ca.crt \
    --cert $TLS/client-admin.crt --key $TLS/client-admin.key "${@:3}" "https://$1:6443$2"
}

# ask NAME PATH [FLAG...]: each answer goes to a file of its own, as long lines would mix in a pipe.
ask() {
  if get 127.0.0.1 "${@:2}" >"reply-$1"; then echo "$1 $(tr -d '\n' <"reply-$1")" >"answer-$1"; fi
}

ask_peer() { if get "$1" /readyz >/dev/null; then echo "ready-peer $1" >"answer-$1"; fi; }

if [[ $unit == k3s ]]; then
  ask ready /readyz &
  ask nodes '/api/v1/nodes?pretty=false' &
  for kind in daemonsets deployments statefulsets; do ask $kind "/apis/apps/v1/$kind?pretty=false&$HELM" & done
  echo "user = server:$(sed 's/.*://' /etc/rancher/k3s/token 2>/dev/null)" >login
  ask members /db/info --config login &
  read -ra peers <data/peers
  for peer in "${peers[@]}"; do ask_peer "$peer" & done
  find "$(<data/snapshots)" -maxdepth 1 -type f ! -name '*.part' -printf 'snapshot %T@ %s %f\n' 2>/dev/null
  stat --format 'configured %Y' /etc/rancher/k3s/config.yaml /etc/kube-hetzner/joined 2>/dev/null
fi

echo "service $(systemctl show --property ActiveState --value $unit)"
# The start of systemd's present run, which also tells two boots of a container apart.
echo "boot $(</proc/sys/kernel/random/boot_id)-$(systemctl show --property UserspaceTimestampMonotonic --value)"
date '+zone %z'
[[ ! -e /etc/kube-hetzner/joined ]] || echo joined
[[ ! -e /run/reboot-required ]] || echo reboot-required
for certificate in "$DATA"/{agent,server/tls}/{client,serving}-*.crt; do
  [[ -e $certificate && $certificate != *-ca*.crt ]] || continue
  openssl x509 -in "$certificate" -noout -enddate 2>/dev/null
done | cut -d = -f 2 | date --file - '+certificate %s'

wait
cat answer-* 2>/dev/null || true
