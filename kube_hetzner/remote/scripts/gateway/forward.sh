#!/bin/bash
# Brings the gateway the settings that can change: where the API is, people's keys, and updates.
source lib/common.sh
source lib/machine.sh
source lib/router.sh
source lib/ssh-keys.sh

retire_exposed_host_key
write_authorized_keys
start_router "$(<data/api)"
apply_os_updates
