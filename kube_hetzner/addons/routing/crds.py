"""The CRDs of the Gateway API. They are no resources of Pulumi's, as deleting one would delete every route."""

from dataclasses import replace

from pulumi import Resource

from ...k3s import steps
from ...settings.model import Traefik
from ...state.names import GATEWAY_STEP
from ..helm.installer import Installer

VERSION = "v1.5.1"  # The pinned Traefik needs this release of the standard channel, or a later one.
# The SHA-256 of each CRD's file in the folder config/crd/standard of that release.
CHECKSUMS = {
    "backendtlspolicies": "9b8818172153d72f9c84032db0be0a4a657277d13f5bbc22226ad9481ff57971",
    "gatewayclasses": "234ad4b2757ee1b3596a4187bb98df071c5bbdd9e1806f692f2dbf8387e6bef4",
    "gateways": "7416e8300eb4d8c0a71a23445609075bbacbe8bc80104584b019cfe1ebe77c31",
    "grpcroutes": "979f4125d44d3df24659ba00d1d04ff8e76c45423193e8aae82dd5810d7827df",
    "httproutes": "682203b109baecb18d38073a578f7bc2c17d22fe9b0c27bf030850abe014c370",
    "listenersets": "9221468d19fdfbb0026113b1ef64abac64f27607975aff2410361b8b38f0e0bb",
    "referencegrants": "a8902c486eed0b7339f5bb8a476ccaba0918eb038048402bdc01cbb69b0fbb51",
    "tlsroutes": "818e4827c469a40e2527a2851591e656782c50fea8dd44812c900d219da09345",
}


def install_gateway_crds(installer: Installer, settings: Traefik) -> list[Resource]:
    """Returns the step that adds each CRD that is missing and updates each that is too old, or no step."""
    if not settings.has_gateway:
        return []
    k3s = installer.k3s
    coordinator = replace(k3s.coordinator, scope=installer.scope.with_steps_of(k3s.scope))
    desired: steps.Data = {"version": VERSION, "checksums": steps.lines([" ".join(each) for each in CHECKSUMS.items()])}
    context = {**k3s.access, "download-url": settings.gateway_download_url}
    return [coordinator.run(GATEWAY_STEP, desired, context=context, after=[k3s.api_reachable])]
