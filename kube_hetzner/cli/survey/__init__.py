"""Asks Hetzner, the machines, the API and the bucket how a cluster is. `cli/diagnosis/` judges the answers."""
