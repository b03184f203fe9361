# shellcheck shell=bash
# A wait for something that may take long, and is given up only when it stands still.

# wait_while_it_advances SECONDS WHAT CHECK: the time starts again whenever the check prints something new.
wait_while_it_advances() {
  rm -f passed
  : >states
  until [[ -e passed ]]; do wait_for "$1" "$2" has_advanced "$3"; done
}

has_advanced() {
  local state
  if state=$("$1"); then touch passed && return; fi
  echo "$state"
  state=$(cksum <<<"$state")
  ! grep -qxF "$state" states && echo "$state" >>states
}
