#!/bin/bash
# Runs CoreDNS on two nodes, if there are two for it.
source lib/common.sh
source lib/spares.sh

# k3s deploys it soon after its first start. It is missing for good only if the user has taken it away.
if (wait_for 30 "CoreDNS" kubectl --namespace kube-system get deployment coredns); then
  wait_for 120 "the API" keep_spares coredns
else
  say "going on without it"
fi
