#!/bin/sh
# Run this in the folder of a cluster's Pulumi project.
set -eu

kube-hetzner exec -- kubectl get nodes
kube-hetzner kubeconfig | grep server:
kube-hetzner ssh control-plane-0 -- systemctl is-active k3s
