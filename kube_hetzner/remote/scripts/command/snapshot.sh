#!/bin/bash
# Takes a snapshot that stays until somebody deletes it. Prints its name.
source lib/common.sh
source lib/snapshot.sh

# After each save, k3s thins out all in the bucket's folder whose names start alike, whoever made them. So this name
# shares its start with no other.
save_snapshot "kept-$(cut -c -8 /proc/sys/kernel/random/uuid)" "Check backups.s3"
echo "$saved"
