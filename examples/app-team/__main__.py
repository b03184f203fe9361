import pulumi
import pulumi_kubernetes as k8s

from kube_hetzner import ClusterAccess

config = pulumi.Config()

# The kubeconfig of a ServiceAccount, which the cluster's owners have handed over. It names the team's namespace.
cluster = ClusterAccess.from_kubeconfig("shared", config.require_secret("kubeconfig"))

# An output that is no secret can be read without the passphrase of its stack.
ingress_ip = pulumi.StackReference(config.require("clusterStack")).require_output("ingress_ip")

k8s.core.v1.ConfigMap(
    "site", metadata={"name": "site"}, data={"address": ingress_ip.apply(str)}, opts=cluster.resource_options
)
