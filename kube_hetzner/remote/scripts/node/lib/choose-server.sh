#!/bin/bash
# choose-server OPTIONS REMEMBERED: runs before every start of an agent, and makes its `server` a control plane that
# answers. The embedded registry mirror dials only that control plane.
# OPTIONS is the file with that option. REMEMBERED is k3s's list of the control planes, which it throws away unless the
# list names the same `server`. So both files change together, and only while no agent runs that would rewrite the list.
set -euo pipefail

[[ -s $2 ]] || exit 0
chosen=$(sed -n 's|^server: https://||p' "$1")
# In any order, so that the workers do not all choose alike.
known=$(grep -oP '"\K[\d.]+:6443' "$2" | shuf || true)

for server in $(grep -xF "$chosen" <<<"$known") $known; do
  if curl -fsk --noproxy '*' --max-time 2 --output /dev/null "https://$server/ping"; then
    chosen=$server
    break
  fi
done
sed -i "s|\"https://[^\"]*|\"https://$chosen|" "$2"
sed -i "s|^server: .*|server: https://$chosen|" "$1"
