#!/bin/bash
# Runs on a control plane, and drains the node data/target ahead of its reboot. A failed drain uncordons the node.
source lib/common.sh
source lib/drain.sh

target=$(<data/target)
wait_for 120 "the API" cordon "$target"
wait_for 120 "the API" keep_spares
drain "$target" || {
  wait_for 120 "the API" uncordon_all --field-selector "metadata.name=$target"
  exit 1
}
