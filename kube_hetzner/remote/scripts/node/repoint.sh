#!/bin/bash
# Makes a control plane name a living peer as its server, after the peer that it joined through has left.
source lib/common.sh
source lib/origin.sh
source lib/service.sh

must_be_this_machine
point_at_a_living_server
