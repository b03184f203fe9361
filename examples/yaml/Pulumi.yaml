# First run: pulumi package add /path/to/kube-hetzner
name: yaml-example
description: A cluster and a Namespace on it, from a program in Pulumi YAML
runtime: yaml

resources:
  cluster:
    type: kube-hetzner:K3sCluster
    name: shop
    properties:
      nodePools:
        web: {count: 1}

  kubernetes:
    type: pulumi:providers:kubernetes
    properties:
      kubeconfig: ${cluster.kubeconfig}
      clusterIdentifier: ${cluster.clusterId}
      skipUpdateUnreachable: true

  app:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata: {name: app}
    options:
      provider: ${kubernetes}
      deletedWith: ${cluster}

outputs:
  ingressIp: ${cluster.ingressIp}
  kubeconfig: ${cluster.kubeconfig}
  kubeHetzner: ${cluster.stackOutputs}
