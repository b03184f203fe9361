# shellcheck shell=bash
# Takes members out of etcd by k3s's own means, as it ships no etcdctl.

# Any sign of k3s at this address.
is_alive() { curl -fsSk --noproxy '*' --max-time 3 --output /dev/null "https://$1:6443/ping"; }

# k3s answers 503 until its API server has started. From then on it answers an anonymous caller 401, healthy or not.
has_started_its_api() {
  [[ $(curl -sSk --noproxy '*' --max-time 3 --output /dev/null --write-out '%{http_code}' "https://$1:6443/readyz") =~ 200|40[13] ]]
}

# k3s removes the member that a Node's annotations name. A failed join leaves no Node, so this makes the Node.
# k3s takes its own annotation of the address away when it is done, and ours stays.
ask_to_remove() {
  kubectl apply --server-side --force-conflicts --field-manager kube-hetzner-removal --filename - <<NODE
apiVersion: v1
kind: Node
metadata:
  name: "$2"
  labels: {node-role.kubernetes.io/etcd: "true", kube-hetzner/node: leaving}
  annotations:
    etcd.k3s.cattle.io/remove: "true"
    etcd.k3s.cattle.io/node-name: "$1"
    etcd.k3s.cattle.io/node-address: "$3"
    kube-hetzner/removed-from: "$3"
NODE
}

# has_left VIA MEMBER NODE ADDRESS: asks again while the member is there, as k3s drops a request that etcd has refused.
has_left() {
  decide has-left "$2" "$1" && return
  ask_to_remove "${@:2}" >/dev/null
  return 1
}

# remove_member VIA MEMBER NODE ADDRESS
remove_member() {
  say "taking $3 out of etcd"
  wait_for 60 "the API to take the removal of $3" ask_to_remove "$2" "$3" "$4"
  wait_for 120 "etcd to let $3 go, for which the other members may all have to be up" has_left "$@"
}
