"""Asks Hetzner, the machines, the API and the bucket how a cluster is. `diagnosis/` judges the answers."""
