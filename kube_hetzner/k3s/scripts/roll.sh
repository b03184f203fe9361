#!/bin/bash
# Applies new keys, k3s options or a new k3s version to a running node. If k3s does not come back, undoes the change.
source lib/common.sh
source lib/download.sh
source lib/service.sh

# The node's own join will bring all of this.
has_joined || exit 0
node=$(<$STATE/name)
wanted=$(<data/version)

minor() { cut -d . -f 2 <<<"$1"; }

check_version_step() {
  [[ $(printf '%s\n' "$1" "$2" | sort -V | tail -n 1) == "$2" ]] ||
    fail "k3s cannot go back from $1 to $2. Set k3s_version to $1 or later"
  (($(minor "$2") - $(minor "$1") <= 1)) ||
    fail "k3s cannot skip a minor version. From $1, set k3s_version to a v1.$(($(minor "$1") + 1)) first"
}

# True if etcd keeps its quorum without this node, or if there is none to keep.
can_be_spared() {
  local name address others=0 ready=0
  kubectl get --raw /readyz || return 0
  kubectl get nodes --selector node-role.kubernetes.io/etcd --no-headers \
    --output 'custom-columns=:.metadata.name,:.status.addresses[?(@.type=="InternalIP")].address' >members || return
  while read -r name address; do
    [[ $name != "$node" ]] || continue
    others=$((others + 1))
    if kubectl --request-timeout=3s --server "https://$address:6443" get --raw /readyz >/dev/null; then
      ready=$((ready + 1))
    else
      echo "$name does not answer"
    fi
  done <members
  ((ready == others || ready > (others + 1) / 2))
}

# The kubelet's lease is renewed only by a kubelet that runs.
heartbeat_since() {
  local renewed
  renewed=$(as_node --namespace kube-node-lease get lease "$node" --output 'jsonpath={.spec.renewTime}') &&
    (($(date --date "$renewed" +%s%N) > $1))
}

restart() {
  start_k3s
  local started
  started=$(date +%s%N)
  await_node
  wait_for $START_LIMIT "the kubelet" heartbeat_since "$started"
}

write_authorized_keys
running=$(installed_version)
# A backup that is still there belongs to a run that was cut short, and is the last state known to work.
backup=$STATE/before-roll
[[ ! -d $backup && $running == "$wanted" ]] && cmp -s data/config.yaml $CONFIG/config.yaml && exit

if [[ $running != "$wanted" ]]; then
  [[ -d $backup ]] || check_version_step "$running" "$wanted"
  download_k3s
fi
[[ $role == agent ]] || wait_for 60 "the other control planes, without which a restart loses quorum" can_be_spared

if [[ ! -d $backup ]]; then
  rm -rf $backup.new
  install -d -m 700 $backup.new
  cp -p $CONFIG/config.yaml /usr/local/bin/k3s $backup.new
  mv $backup.new $backup
fi
say "restarting k3s"
install -m 600 data/config.yaml $CONFIG
[[ $running == "$wanted" ]] || mv /usr/local/bin/k3s.new /usr/local/bin/k3s

if ! (restart); then
  say "going back to the configuration and version that worked"
  install -m 600 $backup/config.yaml $CONFIG
  install $backup/k3s /usr/local/bin
  restart
  rm -r $backup
  say "the change failed and was undone. Correct the setting, or put it back"
  exit 1
fi
rm -r $backup
