"""What runs on the machines, and how it gets there. Nothing here imports Pulumi."""
