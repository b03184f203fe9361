# shellcheck shell=bash
# shellcheck disable=SC2154 # node is set by common.sh
# Installs, starts and watches the k3s service.
source lib/controller.sh
source lib/fields.sh
source lib/health-check.sh
source lib/machine.sh
source lib/ssh-keys.sh
source lib/traffic.sh

CONFIG=/etc/rancher/k3s
ORIGIN=$CONFIG/config.yaml.d/20-origin.yaml
KUBELET_KUBECONFIG=/var/lib/rancher/k3s/agent/kubelet.kubeconfig
START_LIMIT=300
MAX_CRASHES=4

role=$(cat data/role 2>/dev/null || true)
unit=k3s
[[ $role == server ]] || unit=k3s-agent

step_began=$(date +%s)

# k3s's journal belongs to a failure only if this step has started k3s, or has waited in vain for the API.
show_log() {
  tail -n 15 last-try 2>/dev/null
  if [[ -e started ]]; then
    show_journal "$(<started)" "since this step started it"
  elif [[ ${what-} == "the API"* ]]; then # Within wait_for, this is what it waits for.
    show_journal "$step_began" "since this step began"
  fi
}

# show_journal SINCE WORDS: the last 25 different lines since that Unix time. A k3s that keeps exiting repeats itself.
show_journal() {
  # Containers outlive k3s, and at each start and stop systemd says so of every container, which would bury the cause.
  journalctl --unit "$unit" --since "@$1" --quiet --no-pager --output cat |
    grep -vE 'Found left-over process|indicates unclean termination|remains running after unit stopped' |
    cut -c 1-400 | tac | awk '!seen[$0]++ && ++count <= 25' | tac |
    sed "1i The end of the journal of $unit, $2:"
}

give_up_early() {
  [[ -e started ]] || return 0
  (($(systemctl show --property NRestarts --value "$unit") >= MAX_CRASHES)) || return 0
  : >last-try # That the API does not answer is only the effect.
  fail "k3s keeps exiting. The end of its journal, below, says why"
}

# The lines of the unit that differ between a server and an agent.
role_settings() {
  local data=/var/lib/rancher/k3s refusal="k3s does not start without the data of etcd, as it would make an empty cluster"
  if [[ $role == server ]]; then
    # With no log of etcd, and neither a peer to join nor the order to create a cluster, k3s would start on SQLite.
    echo "ExecCondition=/bin/sh -c 'test -d $data/server/db/etcd/member/wal -o -s $ORIGIN || ! echo $refusal'"
  else
    echo "ExecStartPre=-$HOME_OF_SCRIPTS/choose-server $ORIGIN $data/agent/etc/k3s-agent-load-balancer.json"
  fi
}

# With a hardening profile, the kubelet exits unless the kernel has its settings. And k3s writes certificates for all to read.
hardening_settings() {
  [[ -d $CONFIG/hardening ]] || return 0
  echo "ExecStartPre=-/lib/systemd/systemd-sysctl $CONFIG/hardening/kernel.conf"
  [[ $role == agent ]] || echo "ExecStartPost=-/bin/sh -c 'chmod 600 /var/lib/rancher/k3s/server/tls/*.crt'"
}

# The files of an earlier profile stay, as a change that fails goes back to the options that name them.
install_hardening() {
  [[ -d data/hardening ]] || return 0
  install_into $CONFIG/hardening data/hardening/*
  /lib/systemd/systemd-sysctl $CONFIG/hardening/kernel.conf || true # A restore starts k3s outside its unit.
}

write_unit() {
  cat >"/etc/systemd/system/$unit.service" <<UNIT
[Unit]
Description=k3s $role
Wants=network-online.target
After=network-online.target

[Service]
Type=notify
EnvironmentFile=-/etc/default/%N
EnvironmentFile=-/etc/systemd/system/%N.service.env
# A control plane that was removed from etcd would otherwise join again, or create a cluster of its own.
ExecCondition=/usr/bin/test ! -e /var/lib/rancher/k3s/server/db/etcd/tombstone
ExecStartPre=/usr/local/lib/kube-hetzner/private-network
ExecStartPre=-/sbin/modprobe --all br_netfilter overlay
$(role_settings)
$(hardening_settings)
ExecStart=/usr/local/bin/k3s $role
$(health_check_settings)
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
  install_into $HOME_OF_SCRIPTS renew.sh
  install_into $HOME_OF_SCRIPTS/lib lib/{common,controller,fields,health-check,kured,machine,origin,restart,service,ssh-keys,traffic}.sh
  [[ $role == agent ]] || install_into $HOME_OF_SCRIPTS/controller controller/*.py
  install_into $HOME_OF_SCRIPTS/data data/role $STATE/name
  install_timer kube-hetzner-renew '/bin/bash renew.sh' OnCalendar=daily RandomizedDelaySec=23h Persistent=true
}

install_mending() {
  [[ $role == server ]] || return 0
  install_into $HOME_OF_SCRIPTS mend.sh
  install_into $HOME_OF_SCRIPTS/lib lib/{nodes,taints}.sh
  install_timer kube-hetzner-mend '/bin/bash mend.sh' OnActiveSec=1min OnUnitActiveSec=1min AccuracySec=5s
}

# A bucket's retention counts all snapshots that start with one name, so each control plane needs a name of its own.
# It comes from the node's key, so that a replacement thins out the snapshots of its predecessor.
name_scheduled_snapshots() {
  local prefix own=$CONFIG/config.yaml.d/50-snapshots.yaml
  prefix=$(cat data/snapshot-prefix 2>/dev/null || true)
  if [[ $prefix ]] && grep -qx "etcd-snapshot-name: $prefix" $CONFIG/config.yaml; then
    echo "etcd-snapshot-name: $prefix-$(grep -o 'kube-hetzner/node=.*' $CONFIG/config.yaml.d/10-node.yaml | sha256sum | cut -c -6)" >$own
  else
    rm -f $own
  fi
}

# install_config FOLDER: the files that k3s reads only when it starts. A registries.yaml that is not ours stays.
install_config() {
  install -m 600 "$1/config.yaml" $CONFIG
  name_scheduled_snapshots
  if [[ -e $1/registries.yaml ]]; then
    install -m 600 "$1/registries.yaml" $CONFIG
    ln -sf $CONFIG/registries.yaml $STATE
  elif [[ -e $STATE/registries.yaml ]]; then
    rm {$STATE,$CONFIG}/registries.yaml
  fi
}

# Every cloud server is sent this list, even an empty list.
is_cloud_server() { [[ -e data/blocked-for-pods ]]; }

# Sets the node's network up, with the addresses that its pods must not reach.
install_node_network() {
  if [[ -s data/blocked-for-pods ]] && ! command -v nft >/dev/null; then
    apt_install nftables || fail "could not install nftables, which network.blocked_for_pods needs"
  fi
  if is_cloud_server; then
    # The timer may read the list at any moment, and would take half of it for all.
    install -m 644 data/blocked-for-pods $STATE/blocked-for-pods.new
    mv $STATE/blocked-for-pods{.new,}
  fi
  install_private_network || fail "could not set up the private network, or the rules for pods. k3s needs both to start"
}

# Installs all that runs k3s and looks after it. None of it needs a restart of k3s, so `roll` updates it at any time.
install_services() {
  local tool
  for tool in kubectl crictl ctr; do
    [[ -e /usr/local/bin/$tool || -e /usr/bin/$tool ]] || ln -s k3s "/usr/local/bin/$tool"
  done
  [[ $role == server ]] || install lib/choose-server.sh $HOME_OF_SCRIPTS/choose-server
  install_hardening
  write_unit
  install_renewal
  install_mending
  install_health_check
  install_floating_ips
  install_last_requests
  if is_dedicated || is_cloud_server; then install_network_timer; fi
  start_new_units
  [[ ! -e data/local-storage.sh ]] || bash data/local-storage.sh install
}

install_node() {
  install -d $CONFIG/config.yaml.d $STATE
  retire_exposed_host_key
  write_authorized_keys
  install_k3s
  install -m 600 data/node.yaml $CONFIG/config.yaml.d/10-node.yaml
  install_config data
  install -m 600 data/token $CONFIG
  [[ $role == agent ]] || install -m 600 data/agent-token $CONFIG
  install -m 644 data/name $STATE
  install_node_network
  apply_os_updates
  apply_setup
  [[ $role == agent ]] || need_python
  install_services
}

set_origin() { echo "$1" >$ORIGIN; }

# An agent counts as started only once a cloud controller has seen it, so never wait for systemd.
start_k3s() {
  systemctl enable --quiet --no-reload "$unit"
  systemctl stop "$unit"
  systemctl reset-failed "$unit" 2>/dev/null || true
  date +%s.%6N >started
  systemctl start --no-block "$unit"
}

as_node() { kubectl --kubeconfig $KUBELET_KUBECONFIG "$@"; }

# These two checks run twice a second while k3s starts, so they spare it the processor time that kubectl would take.
api_is_ready() {
  local tls=/var/lib/rancher/k3s/server/tls
  curl -fsS --noproxy '*' --max-time 20 --cacert $tls/server-ca.crt --cert $tls/client-admin.crt --key $tls/client-admin.key \
    https://127.0.0.1:6443/readyz
}
has_registered() { ls $KUBELET_KUBECONFIG >/dev/null && as_node get node "$node"; }

await_node() {
  [[ $role == agent ]] || wait_for $START_LIMIT "the API" api_is_ready
  wait_for $START_LIMIT "the node to register" has_registered
}

# For a step that another node sends, to an address that may since have gone to another machine.
must_be_this_machine() {
  [[ ! -e data/name || ! -e $STATE/name || $(<$STATE/name) == "$node" ]] || fail "this machine is $(<$STATE/name)"
}

must_have_joined() {
  has_joined || fail "no control plane that stays has joined the cluster yet. Replace them first, then make this change"
}

# One annotation lets `membership` reach the node when Pulumi has already forgotten it. The other is for `rollout`.
mark_joined() {
  local annotations=("kube-hetzner/ssh=$(<data/ssh)")
  [[ ! -e data/revision ]] || annotations+=("kube-hetzner/revision=$(<data/revision)")
  # The labels come first. While a Ready node lacks them, the autoscaler orders another for the same pod.
  ! grep -q '^    ' data/fields.yaml || wait_for 60 "the API" apply_fields as_node "$node"
  finish_setup
  wait_for 60 "the API" as_node annotate node "$node" --overwrite "${annotations[@]}"
  touch $STATE/joined
}
