"""The Helm releases and the Kubernetes objects that the settings ask for, known before any resource is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..settings.model import Addons, Settings
from ..settings.values.manifests import Identity, identity_of
from .charts import autoscaler, dns_webhook
from .charts.ccm import CCM
from .charts.cert_manager import CERT_MANAGER, ISSUER
from .charts.cilium import CILIUM
from .charts.csi import CSI, PASSPHRASE_SECRET
from .charts.kured import KURED
from .charts.traefik import TRAEFIK
from .helm.records import ReleaseName

# By the end of each release's logical name.
ADDON_CHARTS = {
    "ccm": CCM,
    "csi": CSI,
    "traefik": TRAEFIK,
    "cert-manager": CERT_MANAGER,
    "dns-webhook": dns_webhook.DNS_WEBHOOK,
    "kured": KURED,
    "cilium": CILIUM,
    "autoscaler": autoscaler.AUTOSCALER,
}
CHART_PREFIX = "chart-"


class WantedObject(NamedTuple):
    setting: str
    content: Mapping[str, Any] | None = None  # None for an object of an add-on.


@dataclass(frozen=True)
class Wanted:
    releases: Mapping[str, ReleaseName]  # By the end of their logical names.
    objects: Mapping[Identity, WantedObject]
    addons_path: str = ""  # What the paths of the add-ons' settings start with.

    @classmethod
    def of_addons(cls, addons: Addons, path: str = "", **others: bool) -> Self:
        """Returns what the add-ons ask for. `others` turn on the add-ons that only a `K3sCluster` has."""
        certificates = addons.cert_manager
        is_on = {
            "ccm": addons.ccm.enabled,
            "csi": addons.csi.enabled,
            "traefik": addons.traefik.enabled,
            "cert-manager": certificates.enabled,
            "dns-webhook": certificates.enabled and certificates.dns01,
            **others,
        }
        objects = [
            ("ccm", Identity("", "Secret", "kube-system", "hcloud"), is_on["ccm"] or is_on["csi"]),
            ("csi", Identity("", "Secret", CSI.namespace, PASSPHRASE_SECRET), addons.csi.has_passphrase),
            ("cert_manager", Identity("", "Secret", CERT_MANAGER.namespace, dns_webhook.SECRET), is_on["dns-webhook"]),
            ("cert_manager", Identity("cert-manager.io", "ClusterIssuer", "", ISSUER), bool(certificates.acme_email)),
        ]
        return cls(
            releases={
                child: ReleaseName(chart.namespace, str(chart.chart))
                for child, chart in ADDON_CHARTS.items()
                if is_on.get(child)
            },
            objects={identity: WantedObject(path + addon) for addon, identity, is_wanted in objects if is_wanted},
            addons_path=path,
        )

    @classmethod
    def of_cluster(cls, settings: Settings) -> Self:
        addons = cls.of_addons(
            settings.addons,
            "addons.",
            kured=settings.addons.kured.enabled,
            cilium=settings.network.cni == "cilium",
            autoscaler=any(pool.autoscale for pool in settings.node_pools.values()),
        )
        charts = {
            CHART_PREFIX + name: ReleaseName(chart.namespace or name, name) for name, chart in settings.charts.items()
        }
        manifests = {
            identity_of(thing): WantedObject(f"manifests.{name}", thing)
            for name, manifest in settings.manifests.items()
            for thing in manifest.objects
        }
        return cls({**addons.releases, **charts}, {**addons.objects, **manifests}, addons.addons_path)

    def setting_of(self, child: str) -> str:
        """Returns the path of the setting for a release, from the end of its logical name."""
        if child.startswith(CHART_PREFIX):
            return f"charts.{child.removeprefix(CHART_PREFIX)}"
        return self.addons_path + child.replace("-", "_")
