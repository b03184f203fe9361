#!/bin/bash
# Makes the cluster's nodes the wanted nodes. Whatever an earlier run left half done, this run can finish or undo.
# Nodes that others joined, and fields that others set, are left alone. The controller decides who leaves, and when.
# needs join.sh leave.sh repoint.sh withdraw.sh
source lib/common.sh
source lib/controller.sh
source lib/drain.sh
source lib/etcd.sh
source lib/ingress.sh
source lib/kured.sh
source lib/local-volumes.sh
source lib/machine.sh
source lib/nodes.sh
source lib/parallel.sh
source lib/peers.sh
source lib/taints.sh

LIMIT=300
HERE=127.0.0.1

ask() { wait_for 120 "the API" "$@"; }
delete_node() { wait_for 120 "the Node $1 to go" kubectl delete node "$1" --ignore-not-found --timeout 20s; }

join_removed_nodes_again() {
  local name member lost
  ask decide nodes-to-join-again
  mapfile -t lost <decision
  for name in "${lost[@]}"; do
    [[ $name != "$node" ]] || fail "this node is being removed from the cluster. Replace it, with pulumi up --replace"
    say "joining $name again"
    ask decide member-of "$name"
    if read -ra member <decision; then remove_member $HERE "${member[@]}"; fi
    delete_node "$name"
    # Until `leave` has stopped it, k3s there may send its old password again.
    { on_node "$name" leave && ask delete_passwords "$name" && on_node "$name" join; } ||
      fail "$name is not in the cluster and could not join. If its server is gone, run pulumi up --refresh"
  done
}

# Writes the name and pool of each to the file `leaving`, and keeps the way to reach it.
find_leaving() {
  local name pool ssh
  ask decide nodes-to-remove
  while read -r name pool ssh; do
    echo "$name $pool"
    address_node "$name" "$ssh"
  done <decision >leaving
  mapfile -t leaving < <(cut -d ' ' -f 1 leaving)
}

drain_the_leaving() {
  local pool names
  may_lose_their_disks "${leaving[@]}" || exit 1
  # Their pods need somewhere to go, but only a cloud controller that runs will open the new nodes.
  await_cloud_controller $LIMIT
  ask cordon "${leaving[@]}"
  ask keep_spares
  while read -r pool; do
    mapfile -t names < <(awk -v pool="$pool" '$2 == pool { print $1 }' leaving)
    drain_pool "$pool" "${names[@]}" </dev/null || {
      ask uncordon_all
      say "every server stays. Free the pods that the drain names, raise drain_timeout, or set drain_force"
      exit 1
    }
  done < <(cut -d ' ' -f 2 leaving | sort -u)
  # A pod may have got a volume there before the cordon.
  may_lose_their_disks "${leaving[@]}" || { ask uncordon_all && exit 1; }
  delete_disposable_claims "${leaving[@]}"
}

# Each is stopped at once, as it would keep the connections of its clients, and answer them with errors.
remove_unwanted_members() {
  local member withdrawn=''
  while wait_for $LIMIT "unwanted control planes to stop" decide next-member-to-remove && read -ra member <decision; do
    # Leaving the load balancer takes a while, after which the controller is asked again.
    if [[ -e $HOME_OF_SCRIPTS/withdraw && $withdrawn != "${member[1]}" ]]; then
      withdrawn=${member[1]}
      on_node "$withdrawn" withdraw 2>/dev/null || true
      continue
    fi
    remove_member $HERE "${member[@]}"
    if on_node "${member[1]}" leave 2>/dev/null; then echo "${member[1]}" >>stopped; fi
    touch etcd-has-changed
  done
}

# Only the embedded mirror needs this. A control plane that is missed catches up within a day.
repoint_control_planes() {
  local name
  [[ -e etcd-has-changed ]] && grep -q '^embedded-registry: true' /etc/rancher/k3s/config.yaml || return 0
  while read -r -u 3 name; do
    [[ $(<"data/pools/$(<"data/nodes/$name/pool")/role") == server ]] || continue
    on_node "$name" repoint || say "$name did not answer, so it may still name a control plane that has left"
  done 3<data/wanted
}

# After Pulumi was killed, one of these steps may still be joining a node that is no longer wanted.
for earlier in before-restart rollout; do
  flock --timeout 900 /run/lock/kube-hetzner-$earlier true || fail "an earlier $earlier has not ended after 900 s"
done
need_python
unpack_hosts
join_removed_nodes_again
ask uncordon_all
wait_for $LIMIT "the new nodes to be Ready" newcomers_are_ready
ask apply_taints
ask kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename data/nodes.json

find_leaving
((${#leaving[@]} == 0)) || drain_the_leaving
ask close_to_ingress "${leaving[@]}"
await_end_of_ingress
remove_unwanted_members
find_leaving
for name in "${leaving[@]}"; do
  delete_node "$name"
  grep -qsxF "$name" stopped || on_node "$name" leave || say "$name did not answer, so k3s was not removed from it"
done
ask delete_passwords "${leaving[@]}"
ask free_abandoned_reboot_lock
repoint_control_planes
