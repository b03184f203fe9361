import app
import pulumi

from kube_hetzner import K3sCluster

# The settings are in Pulumi.shop.yaml. Put your own domain and e-mail address there.
cluster = K3sCluster.from_config()
cluster.export()

host = pulumi.Config().require("host")
app.deploy(host, certificate_for=f"*.{host.partition('.')[2]}", opts=cluster.resource_options)
