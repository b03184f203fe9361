# shellcheck shell=bash
# shellcheck disable=SC2153,SC2154 # CONFIG, ORIGIN, STATE and role are set by the service library.
# The peer that a control plane names as its `server`. k3s learns of the others by itself, but its embedded registry
# mirror dials only this peer, once at each start.

list_api_servers() {
  curl -fsSk --noproxy '*' --max-time 5 https://127.0.0.1:6443/v1-k3s/apiservers \
    --config <(echo "user = node:$(sed 's/.*://' "$CONFIG/agent-token")") | grep -oE '([0-9]+\.){3}[0-9]+'
}

# It takes effect at the next start of k3s. While the cluster does not answer, nothing changes.
point_at_a_living_server() {
  local own named other
  [[ $role == server ]] || return 0 # An agent's `server` is for choose-server.sh alone to change.
  named=$(sed -n 's|^server: https://\(.*\):6443$|\1|p' "$ORIGIN" 2>/dev/null || true)
  [[ $named ]] && list_api_servers >api-servers 2>/dev/null || return 0
  ! grep -qxF "$named" api-servers || return 0
  read -r own _ <"$STATE/private-network"
  if other=$(grep -vxF -m 1 "$own" api-servers); then
    set_origin "server: https://$other:6443"
  else
    rm "$ORIGIN"
  fi
}
