"""The kinds of object that have no namespace, as far as that is known without a cluster."""

from collections.abc import Iterable, Mapping
from typing import Any

# The kinds of Kubernetes, k3s and our add-ons. The API drops the namespace that any other such kind is given.
_BY_GROUP = {
    "": "Namespace Node PersistentVolume",
    "admissionregistration.k8s.io": "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding "
    "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
    "ValidatingWebhookConfiguration",
    "apiextensions.k8s.io": "CustomResourceDefinition",
    "apiregistration.k8s.io": "APIService",
    "cert-manager.io": "ClusterIssuer",
    "certificates.k8s.io": "CertificateSigningRequest ClusterTrustBundle",
    "cilium.io": "CiliumClusterwideNetworkPolicy",
    "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
    "gateway.networking.k8s.io": "GatewayClass",
    "networking.k8s.io": "IPAddress IngressClass ServiceCIDR",
    "node.k8s.io": "RuntimeClass",
    "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
    "resource.k8s.io": "DeviceClass ResourceSlice",
    "scheduling.k8s.io": "PriorityClass",
    "storage.k8s.io": "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
}


def cluster_scoped_kinds(objects: Iterable[Mapping[str, Any]]) -> set[tuple[str, str]]:
    """Returns each kind after its group, with the kinds that CustomResourceDefinitions among `objects` define."""
    kinds = {(group, kind) for group, names in _BY_GROUP.items() for kind in names.split()}
    for thing in objects:
        match thing:
            case {
                "kind": "CustomResourceDefinition",
                "spec": {"scope": "Cluster", "group": str(group), "names": {"kind": str(kind)}},
            }:
                kinds.add((group, kind))
    return kinds
