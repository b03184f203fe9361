#!/bin/bash
# Gives a machine the SSH keys that may log in, and takes all our other keys away.
source lib/common.sh
source lib/service.sh

must_be_this_machine
write_authorized_keys
