"""What k3s is configured with on each node, and which changes of that a cluster can take."""
