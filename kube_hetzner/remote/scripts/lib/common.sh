# shellcheck shell=bash
# What every step starts with. Its inputs are the files in data/, progress goes to stderr, and its result to stdout.
set -euo pipefail
umask 022
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LC_ALL=C

step=$(basename "$0" .sh)
node=$(cat data/name 2>/dev/null || uname -n)

# When Pulumi is killed, a step must still reach a safe state, with nobody listening.
trap '' PIPE
# Progress starts with a word such as "restarting". If the step fails, every other sentence is shown as its cause.
say() { echo "$node: $step: $*" >&2 || true; }

# What a failure shows. A step with a log of its own replaces this.
show_log() { tail -n 15 last-try 2>/dev/null; }

fail() {
  say "$*"
  show_log >&2 || true
  exit 1
}

# A step with a quicker way to know that a wait is hopeless replaces this.
give_up_early() { :; }

# wait_for SECONDS WHAT COMMAND...: repeats the command until it succeeds.
wait_for() {
  local limit=$1 what=$2 start=$SECONDS deadline=$((SECONDS + $1)) began
  shift 2
  # The output of a success is emptied, or a later failure would show it as its own.
  "$@" >last-try 2>&1 && : >last-try && return
  say "waiting for $what"
  until began=$SECONDS && "$@" >last-try 2>&1 && : >last-try; do
    give_up_early
    ((SECONDS < deadline)) || fail "gave up after $limit s of waiting for $what"
    # A try that was slow shows a busy machine, which more tries would only slow down. A long wait is in no hurry either.
    if ((SECONDS - began > 0 || SECONDS - start > 15)); then sleep 1.5; else sleep 0.5; fi
  done
}

kubectl() { k3s kubectl --request-timeout=20s "$@"; }

# A step must end before its retry starts.
exec 9>"/run/lock/kube-hetzner-$step"
flock --timeout 900 9 || fail "an earlier run of this step has not ended after 900 s"
