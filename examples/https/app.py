"""A small web app, with a certificate from Let's Encrypt."""

import pulumi
import pulumi_kubernetes as k8s

SERVE = "mkdir /www; echo Hello >/www/index.html; exec httpd -f -p 8080 -h /www"


def deploy(host: str, *, certificate_for: str, opts: pulumi.ResourceOptions) -> None:
    labels = {"app": "shop"}
    k8s.apps.v1.Deployment(
        "shop",
        spec={
            "selector": {"match_labels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"containers": [{"name": "web", "image": "busybox:1.37", "command": ["sh", "-c", SERVE]}]},
            },
        },
        opts=opts,
    )
    k8s.core.v1.Service(
        "shop",
        metadata={"name": "shop"},
        spec={"selector": labels, "ports": [{"port": 80, "target_port": 8080}]},
        opts=opts,
    )
    backend: k8s.networking.v1.IngressBackendArgsDict = {"service": {"name": "shop", "port": {"number": 80}}}
    k8s.networking.v1.Ingress(
        "shop",
        metadata={"annotations": {"cert-manager.io/cluster-issuer": "letsencrypt"}},
        spec={
            "tls": [{"hosts": [certificate_for], "secret_name": "shop-tls"}],
            "rules": [{"host": host, "http": {"paths": [{"path": "/", "path_type": "Prefix", "backend": backend}]}}],
        },
        opts=opts,
    )
