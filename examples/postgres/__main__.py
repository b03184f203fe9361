"""A cluster with backups of its volumes, and a PostgreSQL database in it. postgres.yaml has the hook for the dump.

Give the stack a bucket as docs/backups.md says, and then: pulumi config set --secret databasePassword
"""

import pulumi
import pulumi_kubernetes as k8s

from kube_hetzner import K3sCluster

cluster = K3sCluster.from_config(own_keys=["databasePassword"])
cluster.export()

namespace = k8s.core.v1.Namespace("database", metadata={"name": "database"}, opts=cluster.resource_options)
password = k8s.core.v1.Secret(
    "postgres",
    metadata={"name": "postgres", "namespace": namespace.metadata.name},
    string_data={"password": pulumi.Config().require_secret("databasePassword")},
    opts=cluster.resource_options,
)
options = cluster.resource_options.merge(pulumi.ResourceOptions(depends_on=[password]))
k8s.yaml.v2.ConfigFile("postgres", file="postgres.yaml", opts=options)
