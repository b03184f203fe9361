# shellcheck shell=bash
# The API of another control plane, as the administrator, for a control plane that has not joined yet.

api_address='' # It stays empty while `kubectl` asks this node's own API.

is_ready_at() {
  curl -fsSk --noproxy '*' --max-time 5 --output /dev/null --cert data/admin.crt --key data/admin.key "https://$1:6443/readyz"
}

# Makes `kubectl` ask the control plane at this address.
use_api_at() {
  api_address=$1
  # shellcheck disable=SC2317,SC2329 # It takes the place of the common library's.
  kubectl() {
    k3s kubectl --request-timeout=20s --kubeconfig /dev/null --server "https://$api_address:6443" \
      --certificate-authority data/ca.crt --client-certificate data/admin.crt --client-key data/admin.key "$@"
  }
}

# This node's own API, or else the API of the first peer that is ready.
use_any_api() {
  local address
  has_joined && kubectl get --raw /readyz >/dev/null 2>&1 && return
  while read -r address; do
    if is_ready_at "$address" 2>/dev/null; then use_api_at "$address" && return; fi
  done <data/peers
  return 1
}
