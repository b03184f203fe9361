import pulumi_kubernetes as k8s

from kube_hetzner import K3sCluster


def make_shop(workers: int) -> K3sCluster:
    cluster = K3sCluster("shop", {"node_pools": {"web": {"count": workers}}, "ingress": {"load_balancer": True}})
    k8s.core.v1.Namespace("shop", metadata={"name": "shop"}, opts=cluster.resource_options)
    return cluster
