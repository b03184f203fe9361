# shellcheck shell=bash
# For a step that waits for pods. If it gives up, it says where each pod waits, and why.
source lib/controller.sh

pod_namespaces=(kube-system) # The step adds its own.

show_log() {
  local sentence
  if decide explain-waiting-pods "${pod_namespaces[@]}" 2>/dev/null; then
    while read -r sentence; do say "$sentence"; done <decision
  fi
  tail -n 15 last-try 2>/dev/null
}
