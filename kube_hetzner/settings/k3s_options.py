"""What we know about the options of k3s's config.yaml."""

import difflib
from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from pulumi import Output
from pydantic import AfterValidator, PlainValidator

from .values.reading import MaybeSecret, matching, plain, verbatim

_REQUIRED = "Remove it"
OWNED = {
    "advertise-address": _REQUIRED,
    "agent-token": _REQUIRED,
    "agent-token-file": _REQUIRED,
    "cluster-cidr": "Set network.pod_cidr instead",
    "cluster-domain": "Set network.cluster_domain instead",
    "cluster-init": _REQUIRED,
    "cluster-reset": _REQUIRED,
    "cluster-reset-restore-path": _REQUIRED,
    "data-dir": _REQUIRED,
    "datastore-endpoint": _REQUIRED,
    "disable-agent": "Set control_plane.schedulable instead",
    "disable-apiserver": _REQUIRED,
    "disable-cloud-controller": _REQUIRED,
    "disable-etcd": _REQUIRED,
    "flannel-iface": _REQUIRED,
    "https-listen-port": _REQUIRED,
    "lb-server-port": _REQUIRED,
    "node-ip": _REQUIRED,
    "node-label": "Set the pool's labels instead",
    "node-name": _REQUIRED,
    "node-taint": "Set the pool's taints instead",
    "secrets-encryption": _REQUIRED,
    "server": _REQUIRED,
    "service-cidr": "Set network.service_cidr instead",
    "supervisor-port": _REQUIRED,
    "token": _REQUIRED,
    "token-file": _REQUIRED,
    "with-node-id": _REQUIRED,
}

# A server whose value differs from the cluster's cannot join.
MUST_MATCH = (
    "cluster-dns",
    "disable-helm-controller",
    "disable-network-policy",
    "egress-selector-mode",
    "embedded-registry",
    "flannel-backend",
    "flannel-external-ip",
    "flannel-ipv6-masq",
    "secrets-encryption-provider",
)

_SERVER_ONLY = {
    *MUST_MATCH,
    "advertise-port",
    "default-local-storage-path",
    "disable",
    "disable-controller-manager",
    "disable-kube-proxy",
    "disable-scheduler",
    "helm-job-image",
    "kube-apiserver-arg",
    "kube-cloud-controller-manager-arg",
    "kube-controller-manager-arg",
    "kube-scheduler-arg",
    "service-node-port-range",
    "servicelb-namespace",
    "supervisor-metrics",
    "system-default-registry",
}


# An agent exits on any other option, where a server skips what it does not know.
AGENT_OPTIONS = frozenset(
    """
    airgap-extra-registry alsologtostderr bind-address config container-runtime-endpoint data-dir debug default-runtime
    disable-apiserver-lb disable-default-registry-endpoint docker enable-pprof flannel-cni-conf flannel-conf
    flannel-iface image-credential-provider-bin-dir image-credential-provider-config image-service-endpoint
    kube-proxy-arg kubelet-arg lb-server-port log node-external-dns node-external-ip node-internal-dns node-ip
    node-label node-name node-taint nonroot-devices pause-image prefer-bundled-bin private-registry
    protect-kernel-defaults resolv-conf rootless selinux server snapshotter token token-file v vmodule vpn-auth
    vpn-auth-file with-node-id
    """.split()  # noqa: SIM905
)

# A server takes an agent's options too.
SERVER_OPTIONS = AGENT_OPTIONS.union(
    OWNED,
    _SERVER_ONLY,
    """
    apiserver-bind-address apiserver-port datastore-cafile datastore-certfile datastore-keyfile etcd-arg
    etcd-disable-snapshots etcd-expose-metrics etcd-s3 etcd-s3-access-key etcd-s3-bucket etcd-s3-bucket-lookup-type
    etcd-s3-config-secret etcd-s3-endpoint etcd-s3-endpoint-ca etcd-s3-folder etcd-s3-insecure etcd-s3-proxy
    etcd-s3-region etcd-s3-retention etcd-s3-secret-key etcd-s3-session-token etcd-s3-skip-ssl-verify etcd-s3-timeout
    etcd-snapshot-compress etcd-snapshot-dir etcd-snapshot-name etcd-snapshot-reconcile-interval
    etcd-snapshot-retention etcd-snapshot-schedule-cron helm-controller-arg kine-tls kube-cloud-controller-arg
    kube-controller-arg supervisor-port tls-san tls-san-security write-kubeconfig write-kubeconfig-group
    write-kubeconfig-mode
    """.split(),  # noqa: SIM905
)


def option_warnings(path: str, options: Iterable[str], *, workers_only: bool = False) -> Iterator[str]:
    """Yields a warning for each option that may have no effect. It is no error, as a newer k3s may know more options.

    Only the names of the options in the `k3s_config` at `path` are read, so the warnings show no secret.
    """
    for option in options:
        if option not in SERVER_OPTIONS:
            known = (AGENT_OPTIONS if workers_only else SERVER_OPTIONS) - OWNED.keys()
            near = difflib.get_close_matches(option, sorted(known), n=1)
            fix = f"Did you mean {near[0]}?" if near else "Check its spelling."
            yield f"{path}.{option} is not an option of k3s that kube-hetzner knows, so no worker gets it. {fix}"
        elif workers_only and option not in AGENT_OPTIONS:
            fix = "Move it to the top-level k3s_config."
            yield f"{path}.{option} is an option of control planes, so no worker gets it. {fix}"


def is_server_only(option: str) -> bool:
    return option in _SERVER_ONLY or option.startswith(("etcd-", "tls-san", "write-kubeconfig"))


def is_list(option: str) -> bool:
    return option.endswith("-arg") or option in ("disable", "tls-san")


def _option(value: str) -> str:
    name = value.removeprefix("--").removesuffix("+")
    name = matching(r"[a-z][-a-z0-9]*", "a k3s option. Write it as k3s does, like kubelet-arg", lower=False)(name)
    if name in OWNED:
        raise ValueError(f"is set by kube-hetzner. {OWNED[name]}.")
    return name


def _value(value: object) -> object:
    def item(given: object) -> object:
        if not isinstance(given, str | int | float | Output):
            raise ValueError("must be text, a number, true, false, or a list of those.")
        if isinstance(given, MaybeSecret):
            return Output.secret(verbatim(given).strip())
        return verbatim(given).strip() if isinstance(given, str) else given

    return [item(each) for each in value] if isinstance(value, list | tuple) else item(value)


def _quoted_mode(config: dict[str, Any]) -> dict[str, Any]:
    if isinstance(config.get("write-kubeconfig-mode"), int):
        raise ValueError('write-kubeconfig-mode was read as a number. Put it in quotes, like "0644".')
    return config


K3sConfig = Annotated[
    dict[Annotated[str, plain(_option)], Annotated[Any, PlainValidator(_value)]], AfterValidator(_quoted_mode)
]
