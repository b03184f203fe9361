"""What marks a label or an annotation as ours, in Kubernetes and at Hetzner."""

OUR_PREFIX = "kube-hetzner/"
