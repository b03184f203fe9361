#!/bin/bash
# Runs the program for alerts and healing on this control plane, with each line of data/arguments as an argument.
mapfile -t arguments <data/arguments
cd /usr/local/lib/kube-hetzner/watch && exec python3 -BEs -m kube_hetzner.watch "${arguments[@]}"
