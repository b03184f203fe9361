#!/bin/bash
# Has the API's load balancer stop sending connections to a control plane that is about to leave the cluster.
source lib/common.sh
source lib/service.sh

must_be_this_machine
$HOME_OF_SCRIPTS/withdraw
