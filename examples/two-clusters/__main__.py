from typing import Any

import pulumi
import pulumi_hcloud as hcloud
import pulumi_kubernetes as k8s

from kube_hetzner import K3sCluster

config = pulumi.Config()
settings: dict[str, Any] = config.get_object("settings") or {}


def add_team_label(args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult:
    props: dict[str, Any] = dict(args.props)
    if args.type_ == "hcloud:index/server:Server":
        props["labels"] = pulumi.Output.from_input(props["labels"]).apply(lambda ours: {**ours, "team": "green"})
    return pulumi.ResourceTransformResult(props, args.opts)


# One takes its token as a setting, and the other from a provider of yours.
with_token: dict[str, Any] = settings | {"hcloud_token": config.require_secret("blueToken")}
blue = K3sCluster("blue", with_token)
green_project = hcloud.Provider("green", token=config.require_secret("greenToken"))
green = K3sCluster("green", settings, pulumi.ResourceOptions(providers=[green_project], transforms=[add_team_label]))

for name, cluster in {"blue": blue, "green": green}.items():
    k8s.core.v1.Namespace(name, metadata={"name": name}, opts=cluster.resource_options)
    cluster.export(prefix=f"{name}_")
