#!/bin/bash
# Applies new keys, set-up, options or a new version to a running node. If k3s does not come back, undoes the change.
# needs mend.sh renew.sh lib/choose-server.sh lib/private-network.sh
source lib/common.sh
source lib/download.sh
source lib/k3s-files.sh
source lib/origin.sh
source lib/restart.sh
source lib/service.sh
source lib/setup.sh
source lib/upgrade.sh

must_be_this_machine
# The node's own join will bring all of this.
has_joined || exit 0
node=$(<$STATE/name)
wanted=$(<data/version)

# A new minor may bring a new etcd, and once every member has run it, the older etcd cannot open the data.
is_new_minor_of_a_server() { [[ $role == server ]] && (($(minor "$1") > $(minor "$2"))); }

go_back() {
  local before
  before=$("$backup/k3s" --version | awk 'NR == 1 { print $3 }')
  install_config "$backup"
  put_k3s_files_back
  if is_new_minor_of_a_server "$wanted" "$before"; then
    say "going back to the configuration that worked, and staying on $wanted, as etcd cannot go back"
    if (restart); then return; fi
    say "k3s $wanted does not start with that either, so trying $before"
  else
    say "going back to the configuration and version that worked"
  fi
  install "$backup/k3s" /usr/local/bin
  restart
}

has_this_config() {
  cmp -s data/config.yaml $CONFIG/config.yaml &&
    { [[ ! -e data/registries.yaml && ! -e $STATE/registries.yaml ]] || cmp -s {data,$STATE}/registries.yaml; }
}

if [[ -e data/version-only ]]; then
  cp $CONFIG/config.yaml data
  [[ ! -e $STATE/registries.yaml ]] || cp $STATE/registries.yaml data
  finish_setup() { :; }
else
  write_authorized_keys
  install_node_network
  install_services
  point_at_a_living_server
  apply_os_updates
  put_back_files_lost_in_restore
  trap put_k3s_files_back EXIT
  keep_k3s_files
  apply_setup
fi
running=$(installed_version)
# A backup that is still there belongs to a run that was cut short, and is the last state known to work.
backup=$STATE/before-roll
# Pulumi refuses a lower version than the whole cluster has, so this is an upgrade that failed part-way and was undone.
if is_new_minor_of_a_server "$running" "$wanted" || { [[ ! -d $backup ]] && is_ahead "$running" "$wanted"; }; then
  say "staying on $running, as k3s cannot go back"
  wanted=$running
fi
if [[ ! -d $backup && $running == "$wanted" ]] && has_this_config && ! have_k3s_files_changed; then
  accept_k3s_files
  finish_setup
  exit
fi

if [[ $running != "$wanted" ]]; then
  [[ -d $backup ]] || check_version_step "$running" "$wanted"
  download_k3s
  [[ -d $backup ]] || snapshot_before_upgrade
fi
await_quorum

if [[ ! -d $backup ]]; then
  rm -rf $backup.new
  install -d -m 700 $backup.new
  cp -p $CONFIG/config.yaml /usr/local/bin/k3s $backup.new
  [[ ! -e $STATE/registries.yaml ]] || cp -p $STATE/registries.yaml $backup.new
  mv $backup.new $backup
fi
say "restarting k3s"
install_config data
systemctl daemon-reload # One of the user's files may add to the unit.
[[ $running == "$wanted" ]] || mv /usr/local/bin/k3s.new /usr/local/bin/k3s

if ! (restart); then
  go_back
  rm -r $backup
  say "the change failed and was undone. Correct the setting, or put it back"
  exit 1
fi
rm -r $backup
accept_k3s_files
finish_setup
