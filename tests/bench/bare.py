"""The program that `preview` is compared with: one resource of each provider."""

import os

import pulumi
import pulumi_command
import pulumi_hcloud
import pulumi_kubernetes as k8s

pulumi_hcloud.Network("bare", ip_range="10.0.0.0/16")
pulumi_command.local.Command("bare", create="true")
provider = k8s.Provider("bare", kubeconfig=os.environ["BARE_KUBECONFIG"])
k8s.core.v1.ConfigMap("bare", opts=pulumi.ResourceOptions(provider=provider))
