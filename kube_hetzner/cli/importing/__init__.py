"""`kube-hetzner volumes import`: gives the Hetzner volumes of another cluster to claims in this one."""
