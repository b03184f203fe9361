# shellcheck shell=bash
# What any machine of ours needs, be it a node or the gateway.

STATE=/etc/kube-hetzner
HOME_OF_SCRIPTS=/usr/local/lib/kube-hetzner
BOOT_LIMIT=300

has_joined() { [[ -e $STATE/joined ]]; }

# install_into FOLDER FILE...: the install of Ubuntu 26.04 could make the folder too, but would replace a link to it.
install_into() { mkdir -p "$1" && install -m 644 -t "$@"; }

await_first_boot() {
  command -v cloud-init >/dev/null || return 0
  say "waiting for the first boot to end"
  # Any status will do but the time-out's: cloud-init exits 2 on mere warnings.
  timeout $BOOT_LIMIT cloud-init status --wait >/dev/null 2>&1 || (($? != 124)) || {
    cp /var/log/cloud-init-output.log last-try || true
    fail "cloud-init has not ended after $BOOT_LIMIT s"
  }
}

# A configuration file that is already there stays. The lists' lock has no time-out of its own.
apt_install() {
  say "installing $*"
  wait_for 300 "the package lists" timeout 300 apt-get -q update
  DEBIAN_FRONTEND=noninteractive timeout 900 apt-get -qy -o DPkg::Lock::Timeout=300 \
    -o Dpkg::Options::=--force-confold install -- "$@" >last-try 2>&1 </dev/null
}

apply_os_updates() {
  [[ -e data/os-updates ]] || return 0
  if [[ $(<data/os-updates) == 1 ]] && ! command -v unattended-upgrade >/dev/null; then
    apt_install unattended-upgrades || fail "could not install unattended-upgrades. Try again, or turn os_updates off"
  fi
  printf 'APT::Periodic::%s "%s";\n' Update-Package-Lists "$(<data/os-updates)" Unattended-Upgrade "$(<data/os-updates)" \
    >/etc/apt/apt.conf.d/90kube-hetzner
  # Ubuntu restarts services after an update, and would do so on all control planes within the hour.
  mkdir -p /etc/needrestart/conf.d
  # shellcheck disable=SC2016 # It is Perl.
  echo '$nrconf{override_rc}{qr(^k3s)} = 0;' >/etc/needrestart/conf.d/kube-hetzner.conf
}

# Systemd reads all units again whenever it enables one, which is slow. So new units are collected and started together.
new_units=()
start_new_units() { systemctl enable --quiet --now "${new_units[@]}"; }

# install_timer NAME COMMAND TIMER-SETTING...: the timer runs only once the caller has run start_new_units.
install_timer() {
  printf '%s\n' '[Service]' Type=oneshot "WorkingDirectory=$HOME_OF_SCRIPTS" "ExecStart=$2" >"/etc/systemd/system/$1.service"
  printf '%s\n' '[Timer]' "${@:3}" '[Install]' WantedBy=timers.target >"/etc/systemd/system/$1.timer"
  new_units+=("$1.timer")
}

is_dedicated() { [[ -d data/dedicated ]]; }
# shellcheck source=dedicated/adopt.sh
! is_dedicated || source data/dedicated/adopt.sh

install_private_network() {
  ! is_dedicated || adopt_dedicated_server
  [[ ! -e data/mtu ]] || install_into $STATE data/mtu
  [[ ! -e data/private-network ]] || install_into $STATE data/private-network
  mkdir -p $HOME_OF_SCRIPTS
  install lib/private-network.sh $HOME_OF_SCRIPTS/private-network
  say "looking for the private interface"
  $HOME_OF_SCRIPTS/private-network 2>last-try
}

# A DHCP client that restarts takes routes that it does not know away, and a restart of nftables.service takes all rules.
install_network_timer() {
  install_timer kube-hetzner-network $HOME_OF_SCRIPTS/private-network OnBootSec=0 OnUnitActiveSec=1min AccuracySec=1s
}

# For a machine that needs it without k3s.
keep_private_network() {
  install_private_network || fail "there is no private network"
  install_network_timer
  start_new_units
}

# Where systemd holds sshd's socket, a reload can end sshd, which then tries to bind the port itself. Sessions stay open.
restart_sshd() { systemctl try-restart ssh.service; }

# Prints the public half.
make_host_key() {
  local key=/etc/ssh/ssh_host_ed25519_key
  [[ -e $key ]] || ssh-keygen -q -t ed25519 -N '' -C '' -f $key
  restart_sshd
  cut -d ' ' -f 1,2 $key.pub
}
