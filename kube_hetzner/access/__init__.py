"""Access to a cluster: its kubeconfig and its Kubernetes provider."""
