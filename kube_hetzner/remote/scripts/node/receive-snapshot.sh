#!/bin/bash
# receive-snapshot NAME SHA256: stores stdin where only root can read it, for `found` to restore and then delete.
# It runs alone and not from an archive, because stdin is taken.
set -euo pipefail
folder=/var/lib/kube-hetzner-restore

# An earlier `found` that still runs would delete the new copy when it ends.
exec 9>/run/lock/kube-hetzner-found
flock --timeout 900 9 || {
  echo "An earlier run of this step has not ended after 900 s." >&2
  exit 1
}

umask 077
rm -rf $folder
mkdir $folder
trap 'rm -rf $folder' EXIT
cat >"$folder/$1"
if ! sha256sum --check --status <<<"$2  $folder/$1"; then
  echo "The copy does not match the file's checksum." >&2
  exit 1
fi
trap - EXIT
