"""Bootstrap and membership over SSH. This layer knows hosts, and nothing of Hetzner."""
