#!/bin/bash
# Gives the administrator's certificate its rights, and takes them from every earlier certificate.
source lib/common.sh
source lib/service.sh

must_have_joined
group=$(openssl x509 -in data/admin.crt -noout -subject -nameopt multiline | sed -n 's/^ *organizationName *= //p')

bind_group() {
  kubectl create clusterrolebinding "$group" --clusterrole cluster-admin --group "$group" --dry-run=client --output yaml |
    kubectl apply --filename -
}

revoke_others() {
  kubectl get clusterrolebindings --no-headers --output custom-columns=:.metadata.name >bindings || return
  awk -v ours="$(<data/groups)" -v kept="$group" 'index($0, ours) == 1 && $0 != kept' bindings |
    xargs --no-run-if-empty k3s kubectl --request-timeout=20s delete clusterrolebinding
}

wait_for 120 "the API to bind the administrators' role" bind_group
wait_for 120 "the API to revoke earlier administrators" revoke_others
