"""The Helm releases and the Kubernetes objects that the settings ask for, known before any resource is made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ..common.names import ADDON_RELEASES
from ..settings.checks.addons import installed_addons
from ..settings.model import AddonsSettings, Settings
from ..settings.values.manifests import Identity, identity_of
from .backups import velero
from .charts import dns_webhook
from .charts.cert_manager import CERT_MANAGER, ISSUER
from .charts.csi import CSI, PASSPHRASE_SECRET
from .helm.records import ReleaseName

# The end of the logical name of each add-on's release.
ADDON_CHILDREN = {addon: addon.replace("_", "-") for addon in ADDON_RELEASES}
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
    def of_addons(cls, settings: Settings | AddonsSettings) -> Self:
        addons, path = (settings.addons, "addons.") if isinstance(settings, Settings) else (settings, "")
        installed = installed_addons(settings)
        has_webhook, has_issuer = "dns_webhook" in installed, bool(addons.cert_manager.acme_email)
        objects = [
            ("ccm", Identity("", "Secret", "kube-system", "hcloud"), addons.ccm.enabled or addons.csi.enabled),
            ("csi", Identity("", "Secret", CSI.namespace, PASSPHRASE_SECRET), addons.csi.has_passphrase),
            ("cert_manager", Identity("", "Secret", CERT_MANAGER.namespace, dns_webhook.SECRET), has_webhook),
            ("cert_manager", Identity("cert-manager.io", "ClusterIssuer", "", ISSUER), has_issuer),
            *(
                ("velero", Identity("", "Secret", velero.VELERO.namespace, secret), "velero" in installed)
                for secret in (velero.BUCKET_SECRET, velero.PASSWORD_SECRET)
            ),
        ]
        return cls(
            releases={ADDON_CHILDREN[addon]: ReleaseName(*ADDON_RELEASES[addon]) for addon in installed},
            objects={identity: WantedObject(path + addon) for addon, identity, is_wanted in objects if is_wanted},
            addons_path=path,
        )

    @classmethod
    def of_cluster(cls, settings: Settings) -> Self:
        addons = cls.of_addons(settings)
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
