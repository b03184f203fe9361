#!/bin/bash
# Takes k3s off a node that has left the cluster, which leaves the machine as `prepare` would find it.
source lib/common.sh
source lib/service.sh

must_be_this_machine

for each in k3s k3s-agent; do
  [[ -e /etc/systemd/system/$each.service ]] || continue
  # Containers outlive the service, on purpose.
  systemctl disable --quiet --now $each
  systemctl kill --signal KILL $each 2>/dev/null || true
  rm /etc/systemd/system/$each.service
done
for each in mend renew network; do
  systemctl disable --quiet --now kube-hetzner-$each.timer 2>/dev/null || true
  rm -f /etc/systemd/system/kube-hetzner-$each.*
done
systemctl stop kube-hetzner-network.service 2>/dev/null || true # It would load the rules for pods again.
remove_health_check
rm -f data/floating-ips && install_floating_ips
systemctl disable --quiet --now $LAST_REQUESTS 2>/dev/null || true
rm -f /etc/systemd/system/$LAST_REQUESTS.service
systemctl stop kubepods.slice 2>/dev/null || true
systemctl daemon-reload

# Volumes are mounted under these folders, and their data must not go with them.
awk '$2 ~ "^/(run/(k3s|netns/cni-)|var/lib/(kubelet|rancher/k3s)/)" { print $2 }' /proc/self/mounts | sort -r |
  xargs --no-run-if-empty umount --lazy
# With Cilium's links and rules left behind, the host can lose its network.
for link in cni0 flannel{.1,-wg} cilium_{host,net,vxlan,geneve,wg0}; do ip link delete "$link" 2>/dev/null || true; done
nft delete table ip kube-hetzner-pods 2>/dev/null || true
# New rules for host ports are added behind old rules, which would win if the node joined again.
PATH=$PATH:/var/lib/rancher/k3s/data/current/bin/aux # k3s brings iptables to an image that has none.
for tool in iptables ip6tables; do
  if $tool-save >rules 2>/dev/null && [[ -s rules ]]; then
    grep -vE 'KUBE-|CNI-|FLANNEL|flannel|CILIUM|cilium' rules | $tool-restore || say "could not remove the cluster's $tool rules"
  fi
done
# A dedicated server keeps its VLAN until it reboots, as this step has come over the VLAN.
if [[ -d $STATE/dedicated ]]; then
  rm -r $STATE/dedicated
  nft delete table inet kube-hetzner 2>/dev/null || true
fi
find /usr/local/bin -maxdepth 1 \( -name k3s -o -lname k3s \) -delete
rm -rf --one-file-system /etc/rancher/{k3s,node} /var/lib/{rancher/k3s,kubelet,cni} /run/{k3s,flannel} $HOME_OF_SCRIPTS

# The peer key stays, so that undoing the edit can still bring the node back.
grep ' kube-hetzner-peer$' "$authorized_keys" >data/authorized-keys || true
write_authorized_keys
if [[ -e $STATE/ssh_host_ecdsa_key ]]; then
  mv $STATE/ssh_host_ecdsa_key* /etc/ssh
  restart_sshd
fi
rm -rf $STATE
