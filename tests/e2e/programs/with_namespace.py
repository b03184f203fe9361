"""The project's program, and a user's resource in the same `up`."""

import os

import pulumi

from kube_hetzner.program import main


def silence_read_back(args):
    if args.name.endswith("-kubeconfig"):
        return pulumi.ResourceTransformationResult({**args.props, "create": "true"}, args.opts)
    return None


def dial_less(args):
    def limit(connection):
        connection.dial_error_limit = int(os.environ["DIAL_ERROR_LIMIT"])
        return connection

    if args.name.endswith("-prepare"):
        connection = args.props["connection"].apply(limit)
        return pulumi.ResourceTransformationResult({**args.props, "connection": connection}, args.opts)
    return None


def label_servers(args):
    if args.type_ == "hcloud:index/server:Server":
        labels = args.props["labels"].apply(lambda ours: ours | {"team": os.environ["TEAM_LABEL"]})
        return pulumi.ResourceTransformationResult({**args.props, "labels": labels}, args.opts)
    return None


if os.environ.get("TEAM_LABEL"):
    pulumi.runtime.register_stack_transformation(label_servers)
if os.environ.get("DIAL_ERROR_LIMIT"):
    pulumi.runtime.register_stack_transformation(dial_less)
if os.environ.get("SILENCE_READ_BACK"):
    pulumi.runtime.register_stack_transformation(silence_read_back)

cluster = main()
options = (
    pulumi.ResourceOptions(provider=cluster.provider) if os.environ.get("BARE_PROVIDER") else cluster.resource_options
)
# The class `Namespace` would load all of Kubernetes' core types, which takes a second in each of hundreds of runs.
namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "app"}}
pulumi.CustomResource("kubernetes:core/v1:Namespace", "app", namespace, options)
