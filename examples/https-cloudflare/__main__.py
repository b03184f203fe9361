"""It needs `pip install pulumi-cloudflare`, and a token as CLOUDFLARE_API_TOKEN."""

import app
import pulumi
import pulumi_cloudflare as cloudflare

from kube_hetzner import K3sCluster

# The settings are in Pulumi.shop.yaml. Put your own host name, zone and e-mail address there.
cluster = K3sCluster.from_config()
cluster.export()

config = pulumi.Config()
host = config.require("host")
record = cloudflare.DnsRecord(
    "shop", zone_id=config.require("zoneId"), name=host, type="A", content=cluster.ingress_ip, ttl=60
)
# Let's Encrypt fetches a page from the host, so its record comes first.
app.deploy(host, certificate_for=host, opts=cluster.resource_options.merge(pulumi.ResourceOptions(depends_on=[record])))
