#!/bin/bash
# Waits until k3s works on a machine that has just booted. Its Node may still look Ready from before.
source lib/common.sh
source lib/restart.sh
source lib/service.sh

began=$(date +%s%N)
await_node
wait_for "$START_LIMIT" "the kubelet" heartbeat_since "$began"
