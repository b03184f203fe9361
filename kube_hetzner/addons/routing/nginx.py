"""The chart values with which Traefik serves the Ingresses of the class `nginx`."""

from collections.abc import Mapping
from typing import Any

from pulumi import Input, Output

from ...settings.model import Traefik

# Traefik goes by the controller's name in the class, and its chart makes only its own class.
_INGRESS_CLASS = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "IngressClass",
    "metadata": {"name": "nginx"},
    "spec": {"controller": "k8s.io/ingress-nginx"},
}


def nginx_values(address: Input[str]) -> dict[str, Any]:
    provider = {"enabled": True, "publishStatusAddress": address}
    return {"providers": {"kubernetesIngressNGINX": provider}, "extraObjects": [_INGRESS_CLASS]}


def keeping_the_class(settings: Traefik) -> Traefik:
    """Returns the settings with the class among the user's own `extraObjects`, as that list replaces ours."""

    def complete(values: Mapping[str, Any]) -> Mapping[str, Any]:
        if "extraObjects" not in values:
            return values
        return {**values, "extraObjects": [*(values["extraObjects"] or []), _INGRESS_CLASS]}

    return settings.model_copy(update={"values": Output.from_input(settings.values).apply(complete)})
