import pulumi

from kube_hetzner import ClusterAccess, ToolRun

cluster = ClusterAccess.from_stack(pulumi.Config().require("clusterStack"))  # Or a K3sCluster.

ToolRun("releases", cluster, command="helmfile sync", destroy="helmfile destroy", files=["helmfile.yaml", "chart"])
