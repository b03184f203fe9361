# shellcheck shell=bash
# shellcheck disable=SC2153 # STATE is set by the machine library.
# Who may log in to a machine, and by which host key they know it.

user=${SUDO_USER:-root}
authorized_keys=$(getent passwd "$user" | cut -d : -f 6)/.ssh/authorized_keys

# Our keys go in a block of their own, which leaves all other lines alone.
write_authorized_keys() {
  install -d -m 700 -o "$user" "${authorized_keys%/*}"
  touch "$authorized_keys"
  {
    awk '/^# kube-hetzner begin$/, /^# kube-hetzner end$/ { next } 1' "$authorized_keys"
    echo '# kube-hetzner begin'
    cat data/authorized-keys
    cat "$STATE/dedicated/cluster-key" 2>/dev/null || true
    echo '# kube-hetzner end'
  } >all-keys
  install -m 600 -o "$user" all-keys "$authorized_keys.new"
  mv "$authorized_keys.new" "$authorized_keys"
}

# The key from user data, which pods on the host's network can read, has served its one connection.
retire_exposed_host_key() {
  [[ -e data/exposed-host-key && -e /etc/ssh/ssh_host_ecdsa_key ]] || return 0
  mv /etc/ssh/ssh_host_ecdsa_key* "$STATE"
  restart_sshd
}
