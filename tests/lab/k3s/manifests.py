"""What k3s deploys unless it is told not to."""

from .config import cluster_settings

TOLERATIONS = [
    {"key": "CriticalAddonsOnly", "operator": "Exists"},
    {"key": "node-role.kubernetes.io/control-plane", "operator": "Exists", "effect": "NoSchedule"},
]
# The product must turn this off, so it need only show up.
PLACEHOLDERS = {"traefik": "bundled-traefik"}
CORE, RBAC = "/api/v1/namespaces/kube-system", "/apis/rbac.authorization.k8s.io/v1"
COREFILE = """. {
    errors
    ready
    kubernetes %s in-addr.arpa {
        fallthrough in-addr.arpa
    }
    forward . /etc/resolv.conf
    loop
}
"""


def deploy(kube, config):
    disabled = config.get("disable", [])
    controller = {"kind": "User", "name": "system:k3s-controller"}
    _allow(kube, "system:k3s-controller", controller, ["get", "list", "watch", "patch"], ["nodes", "nodes/status"])
    if "coredns" not in disabled:
        _deploy_coredns(kube, cluster_settings(config))
    for item, name in PLACEHOLDERS.items():
        if item not in disabled:
            _run(kube, name, {"k8s-app": name}, {"containers": [{"name": name, "image": "lab/idle:lab"}]})


def _deploy_coredns(kube, cluster):
    def apply(kind, name, **fields):
        kube.apply(f"{CORE}/{kind.lower()}s", {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **fields})

    labels, account = {"k8s-app": "kube-dns"}, {"kind": "ServiceAccount", "name": "coredns", "namespace": "kube-system"}
    ports = [{"name": protocol.lower(), "port": 53, "protocol": protocol} for protocol in ("UDP", "TCP")]
    apply("ServiceAccount", "coredns")
    apply("ConfigMap", "coredns", data={"Corefile": COREFILE % cluster["cluster-domain"]})
    apply("Service", "kube-dns", spec={"selector": labels, "clusterIP": cluster["cluster-dns"], "ports": ports})
    _allow(kube, "system:coredns", account, ["list", "watch"], ["services", "namespaces", "endpointslices"])
    container = {
        "name": "coredns",
        "image": "rancher/mirrored-coredns-coredns:lab",
        "args": ["-conf", "/etc/coredns/Corefile"],
        "volumeMounts": [{"name": "config", "mountPath": "/etc/coredns"}],
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8181}, "periodSeconds": 2},
    }
    pod = {"serviceAccountName": "coredns", "dnsPolicy": "Default", "priorityClassName": "system-cluster-critical"}
    pod |= {"containers": [container], "volumes": [{"name": "config", "configMap": {"name": "coredns"}}]}
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "DoNotSchedule"}
    pod["topologySpreadConstraints"] = [spread | {"labelSelector": {"matchLabels": labels}}]
    _run(kube, "coredns", labels, pod, strategy={"rollingUpdate": {"maxUnavailable": 1}})


def _allow(kube, name, subject, verbs, resources):
    head = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
    rules = [{"apiGroups": ["", "discovery.k8s.io"], "resources": resources, "verbs": verbs}]
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name}
    kube.apply(f"{RBAC}/clusterroles", head | {"kind": "ClusterRole", "rules": rules})
    kube.apply(
        f"{RBAC}/clusterrolebindings", head | {"kind": "ClusterRoleBinding", "roleRef": role, "subjects": [subject]}
    )


def _run(kube, name, labels, pod, **more):
    template = {"metadata": {"labels": labels}, "spec": pod | {"tolerations": TOLERATIONS}}
    spec = {"selector": {"matchLabels": labels}, "template": template, **more}
    body = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
    kube.apply("/apis/apps/v1/namespaces/kube-system/deployments", body)
