#!/bin/bash
# Takes a snapshot, so that a bucket that refuses them is noticed now and not after a loss.
source lib/common.sh
source lib/snapshot.sh

take_snapshot new-bucket "Check backups.s3"
