#!/bin/bash
# Takes a snapshot that stays until somebody deletes it. Prints its name.
source lib/common.sh
source lib/snapshot.sh

save_snapshot on-demand "Check backups.s3"
echo "$saved"
