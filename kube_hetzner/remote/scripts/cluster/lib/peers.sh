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

# In seconds. A node's sshd may go on answering while its disk, and so the step, hangs.
time_limit_of() {
  case $1 in
    join | roll) echo 3600 ;; # These run the user's set-up commands.
    *) echo 180 ;;
  esac
}

# on_node NAME STEP, with the data in data/nodes/NAME and the data of its pool.
on_node() {
  local address port user host_key limit status=0 sudo='' box=to-$1 key keys=()
  # While the cluster's key is being rotated, a node may know only an earlier one.
  for key in data/peer-key data/earlier-keys/*; do [[ ! -e $key ]] || keys+=(-i "$key"); done
  read -r address port user host_key <"data/nodes/$1/ssh" || return
  [[ $user == root ]] || sudo='sudo -n'
  mkdir -p "$box"
  cp -r lib ./*.sh "$box"
  [[ ! -d controller ]] || cp -r controller "$box"
  [[ ! -e data/nodes/$1/pool ]] || cp -rT "data/pools/$(<"data/nodes/$1/pool")" "$box/data"
  cp -rT "data/nodes/$1" "$box/data"
  echo "node $host_key" >"$box.known_hosts"
  limit=$(time_limit_of "$2")
  tar -cz -C "$box" . | base64 | timeout "$limit" ssh -F none "${keys[@]}" -p "$port" -l "$user" \
    -o BatchMode=yes -o ConnectTimeout=5 -o ServerAliveInterval=5 -o ServerAliveCountMax=12 -o HostKeyAlias=node \
    -o StrictHostKeyChecking=yes -o UserKnownHostsFile="$box.known_hosts" \
    -- "$address" "$sudo $(<data/launcher) $2" >&2 || status=$?
  ((status != 124)) || echo "$1: $2: the step has not ended after $limit s, and may still be running" >&2
  return $status
}
