"""`kube-hetzner volumes`. Velero copies the data, and these files tell it what to do through the cluster's API."""
