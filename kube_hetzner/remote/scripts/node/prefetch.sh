#!/bin/bash
# Downloads the new k3s of an upgrade, so that this node's `roll` need not wait for the download when its turn comes.
source lib/common.sh
source lib/download.sh

# `roll` downloads to the same file.
exec 8>/run/lock/kube-hetzner-roll
flock --nonblock 8
download_k3s
