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
  curl -s --noproxy '*' --max-time "$(<data/limit)" --cacert $TLS/server-ca.crt \
    --cert $TLS/client-admin.crt --key $TLS/client-admin.key "${@:3}" "https://$1:6443$2"
}

# ask NAME PATH [FLAG...]: each answer goes to a file of its own, as long lines would mix in a pipe.
ask() {
  local file=${1//\//-}
  if get 127.0.0.1 "${@:2}" >"reply-$file"; then echo "$1 $(tr -d '\n' <"reply-$file")" >"answer-$file"; fi
}

ask_peer() { if get "$1" /readyz --fail >/dev/null; then echo "ready-peer $1" >"answer-$1"; fi; }

# An API that is not ready lists its checks, with [-] before each check that fails.
ask_readiness() {
  if [[ $(get 127.0.0.1 /readyz --output reply-ready --write-out '%{http_code}') == 200 ]]; then
    echo ready
  elif [[ -e reply-ready ]]; then
    sed -n 's/^\[-\]\([^ ]*\).*/failing-check \1/p' reply-ready
  fi >answer-ready
}

# k3s always has etcd serve these two paths on the loopback address, with no login.
ask_etcd() {
  local curl=(curl -s --noproxy '*' --max-time 2)
  echo "etcd-health $("${curl[@]}" http://127.0.0.1:2381/health)"
  "${curl[@]}" http://127.0.0.1:2381/metrics | grep -E '^etcd_(mvcc_db_total_size_in|server_quota_backend)_bytes '
} >answer-etcd

# It asks at the Service's address, as a pod does. A datagram may get lost, so it tries twice.
ask_dns() {
  local reply
  for _ in 1 2; do
    reply=$({ base64 -d data/dns-query >&3 && timeout 1.5 dd bs=512 count=1 <&3 | base64 -w 0; } 3<>"/dev/udp/$(<data/dns-server)/53")
    [[ ! $reply ]] || break
  done 2>/dev/null
  echo "dns $reply" >answer-dns
}

ask_all_that_status_needs() {
  local name path
  while read -r name path; do ask "list/$name" "$path" --fail & done <data/lists
  # Helm's records hold the values of a release, so only their metadata leaves the API.
  ask list/helm-records '/api/v1/secrets?pretty=false&labelSelector=owner%3Dhelm' --fail \
    --header 'Accept: application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' &
  # A dry run stores nothing. With its time-out, the API answers before curl gives up on a webhook that hangs.
  ask admission '/api/v1/namespaces/default/pods?pretty=false&dryRun=All&timeout=3s' \
    --header 'Content-Type: application/json' --data-binary @data/pod.json &
  ask_etcd &
  [[ ! -e data/dns-query ]] || ask_dns &
}

# A volume on the network may hang.
ask_volumes() {
  timeout --signal KILL 2 df --output=pcent,ipcent,target /var/lib/kubelet/pods/*/volumes/kubernetes.io~{csi/*/mount,local-volume/*} 2>/dev/null |
    sed -n 's|^.*/volumes/kubernetes.io~|volume &|p' >answer-volumes
}

ask_certificates() {
  local certificate
  for certificate in "$DATA"/{agent,server/tls}/{client,serving}-*.crt; do
    [[ -e $certificate && $certificate != *-ca*.crt ]] || continue
    openssl x509 -in "$certificate" -noout -enddate 2>/dev/null &
  done | cut -d = -f 2 | date --file - '+certificate %s' >answer-certificates
}

ask_volumes &
ask_certificates &
if [[ $unit == k3s ]]; then
  ask_readiness &
  ask nodes '/api/v1/nodes?pretty=false' --fail &
  for kind in daemonsets deployments statefulsets; do ask $kind "/apis/apps/v1/$kind?pretty=false&$HELM" --fail & done
  echo "user = server:$(sed 's/.*://' /etc/rancher/k3s/token 2>/dev/null)" >login
  ask members /db/info --fail --config login &
  [[ ! -e data/lists ]] || ask_all_that_status_needs
  read -ra peers <data/peers
  for peer in "${peers[@]}"; do ask_peer "$peer" & done
  find "$(<data/snapshots)" -maxdepth 1 -type f ! -name '*.part' -printf 'snapshot %T@ %s %f\n' 2>/dev/null
  [[ -e $DATA/server/db/etcd/member/wal ]] || echo no-etcd-data
  stat --format 'configured %Y' /etc/rancher/k3s/config.yaml /etc/kube-hetzner/joined 2>/dev/null
fi

echo "service $(systemctl show --property ActiveState --value $unit)"
# The start of systemd's present run, which also tells two boots of a container apart.
echo "boot $(</proc/sys/kernel/random/boot_id)-$(systemctl show --property UserspaceTimestampMonotonic --value)"
date '+zone %z'
[[ ! -e /etc/kube-hetzner/joined ]] || echo joined
[[ ! -e /run/reboot-required ]] || echo reboot-required
systemctl list-units --state=failed --plain --no-legend | awk '{ print "failed-unit", $1 }'
[[ $(findmnt --noheadings --output OPTIONS --target $DATA 2>/dev/null | tail -n 1) != ro,* ]] || echo read-only

wait
cat answer-* 2>/dev/null || true
