# shellcheck shell=bash
# Calls a function for several items side by side. It fails if any call does, once all that it began have ended.

# at_a_time LIMIT FUNCTION ITEM...: begins no further call after a failure. `wait -n` would miss jobs that end together.
at_a_time() {
  local item job running=() status=0
  for item in "${@:3}"; do
    if ((${#running[@]} >= $1)); then
      wait "${running[0]}" || status=1
      running=("${running[@]:1}")
      ((status == 0)) || break
    fi
    "$2" "$item" &
    running+=($!)
  done
  for job in "${running[@]}"; do wait "$job" || status=1; done
  return $status
}

# all_at_once FUNCTION ITEM...
all_at_once() { at_a_time $# "$@"; }
