import pulumi
import pulumi_kubernetes as k8s

from kube_hetzner import ClusterAccess

cluster = ClusterAccess.from_stack(pulumi.Config().require("clusterStack"))  # org/project/stack

k8s.core.v1.ConfigMap(
    "greeting",
    metadata={"name": "greeting"},
    data={"text": "hello"},
    opts=pulumi.ResourceOptions(provider=cluster.provider),
)
