#!/bin/bash
# Prints how many entries of etcd's log this control plane knows to be committed, or 0 if it is no member.
source lib/common.sh
source lib/controller.sh

decide committed-entries || fail "could not read etcd's log"
cat decision
