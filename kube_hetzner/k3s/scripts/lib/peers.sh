# shellcheck shell=bash
# Runs a step on another node, over the private network, for what Pulumi has no resource to hang it on.

# address_node NAME SSH: starts the data for a node, from the annotation that says how to reach it.
address_node() {
  mkdir -p "data/nodes/$1"
  echo "$1" >"data/nodes/$1/name"
  echo "$2" >"data/nodes/$1/ssh"
}

# Pulumi files a host's data under its key, as a preview does not know its name yet.
unpack_hosts() {
  local host
  mkdir -p data/nodes
  for host in data/hosts/*; do mv "$host" "data/nodes/$(<"$host/name")"; done
}

# on_node NAME STEP, with the data in data/nodes/NAME and that of its pool. Every wait of a step has its own limit.
on_node() {
  local address port user host_key sudo='' box=to-$1
  read -r address port user host_key <"data/nodes/$1/ssh" || return
  [[ $user == root ]] || sudo='sudo -n'
  mkdir -p "$box"
  cp -r lib ./*.sh "$box"
  [[ ! -d controller ]] || cp -r controller "$box"
  [[ ! -e data/nodes/$1/pool ]] || cp -rT "data/pools/$(<"data/nodes/$1/pool")" "$box/data"
  cp -rT "data/nodes/$1" "$box/data"
  echo "node $host_key" >"$box.known_hosts"
  tar -cz -C "$box" . | base64 | ssh -F none -i data/peer-key -p "$port" -l "$user" \
    -o BatchMode=yes -o ConnectTimeout=5 -o ServerAliveInterval=5 -o ServerAliveCountMax=12 -o HostKeyAlias=node \
    -o StrictHostKeyChecking=yes -o UserKnownHostsFile="$box.known_hosts" \
    -- "$address" "$sudo $(<data/launcher) $2" >&2
}
