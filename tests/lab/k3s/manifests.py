"""What k3s deploys unless it is told not to."""

TOLERATIONS = [
    {"key": "CriticalAddonsOnly", "operator": "Exists"},
    {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"},
]
DEPLOYMENTS = {"coredns": "coredns", "traefik": "bundled-traefik", "local-storage": "local-path-provisioner"}


def deploy(kube, config):
    for item, name in DEPLOYMENTS.items():
        if item not in config.get("disable", []):
            pod = {"tolerations": TOLERATIONS, "containers": [{"name": name, "image": f"rancher/mirrored-{name}"}]}
            labels = {"k8s-app": name}
            spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
            body = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
            kube.apply("/apis/apps/v1/namespaces/kube-system/deployments", body)
