import pulumi
import pulumi_kubernetes as k8s

from kube_hetzner import ClusterAccess, ServiceAccount

cluster = ClusterAccess.from_stack(pulumi.Config().require("clusterStack"))
shop = k8s.core.v1.Namespace("shop", metadata={"name": "shop"}, opts=cluster.resource_options)

deployer = ServiceAccount("deployer", cluster, role="edit", namespace=shop.metadata.name)
operator = ServiceAccount("operator", cluster, role="cluster-admin")

pulumi.export("deployer_kubeconfig", deployer.kubeconfig)
pulumi.export("operator_kubeconfig", operator.kubeconfig)
pulumi.export("operator_token", operator.token)
