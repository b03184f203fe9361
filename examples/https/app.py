"""A small web app, with a certificate from Let's Encrypt."""

import pulumi
import pulumi_kubernetes as k8s

SERVE = "echo Hello >/www/index.html; exec httpd -f -p 8080 -h /www"
# It meets the strictest Pod Security level, which `hardening: cis` enforces.
POD: k8s.core.v1.PodSpecArgsDict = {
    "security_context": {"run_as_non_root": True, "run_as_user": 65534, "seccomp_profile": {"type": "RuntimeDefault"}},
    "containers": [
        {
            "name": "web",
            "image": "busybox:1.37",
            "command": ["sh", "-c", SERVE],
            "security_context": {"allow_privilege_escalation": False, "capabilities": {"drop": ["ALL"]}},
            "volume_mounts": [{"name": "pages", "mount_path": "/www"}],
        }
    ],
    "volumes": [{"name": "pages", "empty_dir": {}}],
}


def deploy(host: str, *, certificate_for: str, opts: pulumi.ResourceOptions) -> None:
    labels = {"app": "shop"}
    k8s.apps.v1.Deployment(
        "shop",
        spec={
            "selector": {"match_labels": labels},
            "template": {"metadata": {"labels": labels}, "spec": POD},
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
