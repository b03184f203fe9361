import pulumi
import pulumi_kubernetes as k8s

from kube_hetzner import ClusterAccess

config = pulumi.Config()
host, ca = config.require("host"), config.require("ca")

ways = {
    "kubeconfig": ClusterAccess.from_kubeconfig("kubeconfig", config.require_secret("kubeconfig")),
    # As AKS exports them: PEM in base64.
    "certificate": ClusterAccess.from_credentials(
        "certificate",
        host=host,
        cluster_ca_certificate=ca,
        client_certificate=config.require("certificate"),
        client_key=config.require_secret("key"),
    ),
    "token": ClusterAccess.from_credentials(
        "token", host=host, cluster_ca_certificate=ca, token=config.require_secret("token")
    ),
    # For EKS: {"command": "aws", "args": ["eks", "get-token", "--cluster-name", "NAME"]}
    "exec": ClusterAccess.from_credentials(
        "exec", host=host, cluster_ca_certificate=ca, exec=config.require_object("exec")
    ),
}
for name, cluster in ways.items():
    k8s.core.v1.ConfigMap(name, metadata={"name": f"by-{name}"}, opts=cluster.resource_options)
