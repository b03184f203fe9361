#!/bin/bash
# Runs on a control plane, and drains the node data/target ahead of its reboot. If that fails, it is uncordoned again.
source lib/common.sh
source lib/drain.sh

target=$(<data/target)
wait_for 120 "the API" cordon "$target"
drain "$target" || {
  wait_for 120 "the API" uncordon_all --field-selector "metadata.name=$target"
  exit 1
}
