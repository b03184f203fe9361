"""`kube-hetzner upgrade`: finds the way to a newer k3s, and runs an `up` for each step of it."""
