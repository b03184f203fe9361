"""cert-manager, and an issuer for Let's Encrypt."""

from collections.abc import Mapping, Sequence
from typing import Any

import pulumi_kubernetes as k8s
from pulumi import Output, Resource, ResourceOptions

from ...settings.model import CertManager
from ...settings.values.kubernetes import Taint
from ..helm.chart import MARK, HelmChart

CERT_MANAGER = HelmChart.of_addon("cert_manager", "v1.21.3", "oci://quay.io/jetstack/charts")
ISSUER = "letsencrypt"


def cert_manager_values(settings: CertManager, *, taints: Sequence[Taint]) -> dict[str, Any]:
    placed = {"tolerations": [taint.toleration for taint in taints]}
    # The chart refuses its older switch for the CRDs beside the newer switch.
    crds = Output.unsecret(Output.from_input(settings.values).apply(lambda values: not values.get("installCRDs")))
    parts = dict.fromkeys(["webhook", "cainjector", "startupapicheck"], placed)
    return {"crds": {"enabled": crds}, "podAnnotations": MARK, **placed, **parts}


def acme_issuer(
    name: str, settings: CertManager, opts: ResourceOptions, *, traefik: bool, solvers: Sequence[Mapping[str, Any]] = ()
) -> Resource:
    """Makes the issuer. `solvers` prove the names that they select, and HTTP-01 proves all other names."""
    server = "acme-staging-v02" if settings.acme_staging else "acme-v02"
    acme = {
        "email": settings.acme_email,
        "server": f"https://{server}.api.letsencrypt.org/directory",
        "privateKeySecretRef": {"name": f"{ISSUER}-{server}"},
        "solvers": [{"http01": {"ingress": {"ingressClassName": "traefik"} if traefik else {}}}, *solvers],
    }
    return k8s.apiextensions.CustomResource(
        name,
        api_version="cert-manager.io/v1",
        kind="ClusterIssuer",
        metadata={"name": ISSUER},
        spec={"acme": acme},
        opts=opts,
    )
