#!/bin/bash
# Gives Kubernetes' own namespaces the policies of the hardening profile `cis`, or takes them away.
source lib/common.sh
source lib/api.sh
source lib/machine.sh

apply() { kubectl apply --server-side --force-conflicts --field-manager kube-hetzner-hardening --filename "$1"; }

wait_for 300 "the API" use_any_api
wait_for 120 "the API" apply data/accounts.json
if [[ $(<data/verb) == apply ]]; then
  wait_for 120 "the API" apply data/policies.json
else
  wait_for 120 "the API" kubectl delete --ignore-not-found --filename data/policies.json
fi
