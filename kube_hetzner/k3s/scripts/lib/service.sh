# shellcheck shell=bash
# shellcheck disable=SC2154 # node is set by common.sh
# Installs, starts and watches the k3s service.

CONFIG=/etc/rancher/k3s
STATE=/etc/kube-hetzner
START_LIMIT=300
MAX_CRASHES=4

user=${SUDO_USER:-root}
authorized_keys=$(getent passwd "$user" | cut -d : -f 6)/.ssh/authorized_keys
role=$(cat data/role 2>/dev/null || true)
unit=k3s
[[ $role == server ]] || unit=k3s-agent

show_log() {
  tail -n 5 last-try 2>/dev/null
  echo "The last lines of journalctl -u $unit:"
  journalctl --unit "$unit" --lines 25 --no-pager --output cat | cut -c 1-400
}

give_up_early() {
  [[ -e started ]] || return 0
  (($(systemctl show --property NRestarts --value "$unit") < MAX_CRASHES)) || fail "k3s keeps exiting"
}

# Our keys go in a block of their own, which leaves all other lines alone.
write_authorized_keys() {
  install -d -m 700 -o "$user" "${authorized_keys%/*}"
  touch "$authorized_keys"
  {
    awk '/^# kube-hetzner begin$/, /^# kube-hetzner end$/ { next } 1' "$authorized_keys"
    echo '# kube-hetzner begin'
    cat data/authorized-keys
    echo '# kube-hetzner end'
  } >all-keys
  install -m 600 -o "$user" all-keys "$authorized_keys.new"
  mv "$authorized_keys.new" "$authorized_keys"
}

# The key from user data, which pods can read, has served its one connection.
retire_exposed_host_key() {
  [[ -e data/exposed-host-key && -e /etc/ssh/ssh_host_ecdsa_key ]] || return 0
  mv /etc/ssh/ssh_host_ecdsa_key* $STATE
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

# At a random time of day, so that nodes whose certificates are of one age do not restart together.
install_renewal() {
  local home=/usr/local/lib/kube-hetzner
  install -D -m 644 -t $home renew.sh
  install -D -m 644 -t $home/lib lib/{common,restart,service}.sh
  install -D -m 644 -t $home/data data/role $STATE/name
  printf '%s\n' '[Unit]' 'Description=Restart k3s if its certificates are due' '[Service]' Type=oneshot \
    "WorkingDirectory=$home" 'ExecStart=/bin/bash renew.sh' >/etc/systemd/system/kube-hetzner-renew.service
  printf '%s\n' '[Timer]' OnCalendar=daily RandomizedDelaySec=23h Persistent=true '[Install]' WantedBy=timers.target \
    >/etc/systemd/system/kube-hetzner-renew.timer
  systemctl enable --quiet --now kube-hetzner-renew.timer # Which also has systemd read the units again.
}

install_node() {
  install -d $CONFIG/config.yaml.d $STATE
  retire_exposed_host_key
  write_authorized_keys
  install_k3s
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
  install_renewal
}

# k3s answers 503 until its API is ready, and from then on asks who is calling.
is_serving() {
  [[ $(curl -sSk --noproxy '*' --max-time 3 --output /dev/null --write-out '%{http_code}' "https://$1:6443/readyz") =~ 200|40[13] ]]
}

# find_peer CHECK: sets `peer` to another control plane that passes. k3s verifies it by the CA's hash in the token.
find_peer() {
  local own
  read -r own _ <data/private-network
  while read -r peer; do
    if [[ $peer != "$own" ]] && "$1" "$peer"; then return; fi
  done <data/peers
  return 1
}

set_origin() { echo "$1" >$CONFIG/config.yaml.d/20-origin.yaml; }

# An agent counts as started only once a cloud controller has seen it, so never wait for systemd.
start_k3s() {
  systemctl enable --quiet "$unit"
  systemctl stop "$unit"
  systemctl reset-failed "$unit" 2>/dev/null || true
  systemctl start --no-block "$unit"
  touch started
}

as_node() { kubectl --kubeconfig /var/lib/rancher/k3s/agent/kubelet.kubeconfig "$@"; }

await_node() {
  [[ $role == agent ]] || wait_for $START_LIMIT "the API" kubectl get --raw /readyz
  wait_for $START_LIMIT "the node to register" as_node get node "$node"
}

has_joined() { [[ -e $STATE/joined ]]; }

must_have_joined() {
  has_joined || fail "this server is new, and cannot act for the cluster yet. Replace it first, then make this change"
}

# The annotation lets `membership` reach the node when Pulumi has already forgotten it.
mark_joined() {
  wait_for 60 "the API" as_node annotate node "$node" --overwrite "kube-hetzner/ssh=$(<data/ssh)"
  touch $STATE/joined
}
