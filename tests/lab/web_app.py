"""A small web app, as Kubernetes objects. Its page tells which node answered, and whose request it was.

It takes as many seconds to answer as the query says, as in `/?5`.
"""

import re

import requests

SERVER = """
mkdir -p /www/cgi-bin
cat >/www/cgi-bin/index.cgi <<'PAGE'
#!/bin/sh
sleep "${QUERY_STRING:-0}"
echo "Content-Type: text/plain"
echo
echo "Hello from a pod on $NODE to ${HTTP_X_FORWARDED_FOR:-you}"
PAGE
chmod +x /www/cgi-bin/index.cgi
trap exit TERM
httpd -f -p 8080 -h /www &
wait
"""


def deployment(name, *, replicas=1, mounts=(), lingers=0, **pod):
    """A pod that is deleted goes on serving for `lingers` seconds. `pod` has further fields of the pods."""
    container = {
        "name": "web",
        "image": "busybox:1.37",
        "command": ["sh", "-c", SERVER],
        "env": [{"name": "NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}],
        "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 2},
        "volumeMounts": list(mounts),
        **({"lifecycle": {"preStop": {"sleep": {"seconds": lingers}}}} if lingers else {}),
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **pod}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def service(name):
    spec = {"selector": {"app": name}, "ports": [{"port": 80, "targetPort": 8080}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def ingress(name):
    spec = {"rules": [{"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": _backend(name)}]}}]}
    return {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name}, "spec": spec}


def http_route(name, host, namespace="default"):
    spec = {
        "parentRefs": [{"name": "traefik", "namespace": "traefik"}],
        "hostnames": [host],
        "rules": [{"backendRefs": [{"name": name, "port": 80}]}],
    }
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": metadata, "spec": spec}


def nginx_ingress(name, host, namespace="default", **annotations):
    """An annotation is given without its prefix, as in `app_root`."""
    [rule] = (thing := ingress(name))["spec"]["rules"]
    notes = {f"nginx.ingress.kubernetes.io/{key.replace('_', '-')}": text for key, text in annotations.items()}
    metadata = {"name": host, "namespace": namespace, "annotations": notes}
    return thing | {"metadata": metadata, "spec": {"ingressClassName": "nginx", "rules": [rule | {"host": host}]}}


def _backend(name):
    return {"service": {"name": name, "port": {"number": 80}}}


def objects(name, **options):
    return [deployment(name, **options), service(name), ingress(name)]


def visit(address):
    """The page's `node` and `client`. Traefik may redirect to HTTPS, with a certificate of its own making."""
    reply = requests.get(f"http://{address}", timeout=5, verify=False)
    page = re.fullmatch(r"Hello from a pod on (?P<node>\S+) to (?P<client>\S+)", reply.text.strip())
    assert page, f"{address} answered {reply.status_code}: {reply.text[:200]}"
    return page
