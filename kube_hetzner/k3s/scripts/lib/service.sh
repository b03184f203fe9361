# shellcheck shell=bash
# shellcheck disable=SC2154 # node is set by common.sh
# Installs, starts and watches the k3s service.

CONFIG=/etc/rancher/k3s
STATE=/etc/kube-hetzner
START_LIMIT=300
MAX_CRASHES=4

role=$(<data/role)
unit=k3s
[[ $role == server ]] || unit=k3s-agent

show_log() {
  tail -n 5 last-try
  echo "The last lines of journalctl -u $unit:"
  journalctl --unit "$unit" --lines 25 --no-pager --output cat | cut -c 1-400
}

give_up_early() {
  (($(systemctl show --property NRestarts --value "$unit") < MAX_CRASHES)) || fail "k3s keeps exiting"
}

# Keys for people go in a block of their own, which leaves all other lines alone.
write_authorized_keys() {
  local user=${SUDO_USER:-root} file
  file=$(getent passwd "$user" | cut -d : -f 6)/.ssh/authorized_keys
  install -d -m 700 -o "$user" "${file%/*}"
  touch "$file"
  {
    awk '/^# kube-hetzner begin$/, /^# kube-hetzner end$/ { next } 1' "$file"
    echo '# kube-hetzner begin'
    cat data/authorized-keys
    echo '# kube-hetzner end'
  } >authorized_keys
  install -m 600 -o "$user" authorized_keys "$file.new"
  mv "$file.new" "$file"
}

# The key from user data, which pods can read, has served its one connection.
retire_exposed_host_key() {
  [[ -e data/exposed-host-key && -e /etc/ssh/ssh_host_ecdsa_key ]] || return 0
  rm -f /etc/ssh/ssh_host_ecdsa_key{,.pub}
  systemctl try-reload-or-restart ssh.service
}

write_unit() {
  cat >"/etc/systemd/system/$unit.service" <<UNIT
[Unit]
Description=k3s $role
Wants=network-online.target
After=network-online.target

[Service]
Type=notify
# A control plane that was removed from etcd would otherwise join again, or found a cluster of its own.
ExecCondition=/usr/bin/test ! -e /var/lib/rancher/k3s/server/db/etcd/tombstone
ExecStartPre=/usr/local/lib/kube-hetzner/private-network
ExecStartPre=-/sbin/modprobe --all br_netfilter overlay
ExecStart=/usr/local/bin/k3s $role
Restart=always
RestartSec=5s
TimeoutStartSec=0
KillMode=process
Delegate=yes
LimitNOFILE=1048576
LimitNPROC=infinity
LimitCORE=infinity
TasksMax=infinity

[Install]
WantedBy=multi-user.target
UNIT
}

install_node() {
  retire_exposed_host_key
  write_authorized_keys
  install_k3s
  install -d $CONFIG/config.yaml.d $STATE
  install -m 600 data/config.yaml data/token $CONFIG
  [[ $role == agent ]] || install -m 600 data/agent-token $CONFIG
  install -m 600 data/node.yaml $CONFIG/config.yaml.d/10-node.yaml
  install -m 644 data/name data/private-network $STATE
  install -D lib/private-network.sh /usr/local/lib/kube-hetzner/private-network
  for tool in kubectl crictl; do
    [[ -e /usr/local/bin/$tool ]] || ln -s k3s "/usr/local/bin/$tool"
  done
  say "looking for the private interface"
  /usr/local/lib/kube-hetzner/private-network 2>last-try || fail "k3s was not started, as it has no private network"
  write_unit
  systemctl daemon-reload
  systemctl enable --quiet "$unit"
}

# Sets `peer` to another control plane that answers. k3s itself then checks it against the CA's hash in the token.
find_peer() {
  local own
  read -r own _ <data/private-network
  while read -r peer; do
    if [[ $peer != "$own" ]] && curl -fsSk --noproxy '*' --max-time 3 "https://$peer:6443/ping"; then return; fi
  done <data/peers
  return 1
}

set_origin() { echo "$1" >$CONFIG/config.yaml.d/20-origin.yaml; }

# An agent counts as started only once a cloud controller has seen it, so never wait for systemd.
start_k3s() {
  systemctl stop "$unit"
  systemctl reset-failed "$unit" 2>/dev/null || true
  systemctl start --no-block "$unit"
}

as_node() { kubectl --kubeconfig /var/lib/rancher/k3s/agent/kubelet.kubeconfig "$@"; }

await_node() {
  [[ $role == agent ]] || wait_for $START_LIMIT "the API" kubectl get --raw /readyz
  wait_for $START_LIMIT "the node to register" as_node get node "$node"
}

has_joined() { [[ -e $STATE/joined ]]; }
mark_joined() { touch $STATE/joined; }
