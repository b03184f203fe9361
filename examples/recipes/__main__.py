from kube_hetzner import K3sCluster

K3sCluster.from_config().export()
