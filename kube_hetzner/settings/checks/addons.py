"""Add-ons whose settings cannot do what they ask for, or that the user's own charts and manifests repeat."""

from collections.abc import Iterator, Sequence

from ...common.names import ADDON_RELEASES
from ...errors import Problem
from ..model import AddonsSettings, Settings
from ..pools import Pool
from ..values.kubernetes import admits_any_pod
from ..values.manifests import identity_of


def installed_addons(settings: Settings | AddonsSettings) -> list[str]:
    """Returns the add-ons that the settings turn on, by their keys in `ADDON_RELEASES`."""
    addons = settings.addons if isinstance(settings, Settings) else settings
    is_on = {name: getattr(addons, name).enabled for name in ("ccm", "csi", "traefik", "cert_manager")}
    is_on["dns_webhook"] = addons.cert_manager.enabled and addons.cert_manager.dns01
    if isinstance(settings, Settings):  # Only a `K3sCluster` has these add-ons.
        is_on["kured"] = settings.addons.kured.enabled
        is_on["cilium"] = settings.network.cni == "cilium"
        is_on["autoscaler"] = any(pool.autoscale for pool in settings.node_pools.values())
        is_on["velero"] = settings.backups.volumes.enabled
        is_on["monitoring"] = settings.addons.monitoring.enabled
    return [addon for addon in ADDON_RELEASES if is_on.get(addon)]


def reboot_window(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses a window in which no node would reboot. A window beside `enabled: false` is only kept for later."""
    kured, path = settings.addons.kured, "addons.kured"
    if (kured.days or kured.start_time or kured.end_time) and "enabled" not in kured.model_fields_set:
        yield Problem(f"{path}.enabled", "is not set, so no node reboots in this window. Set it to true, or to false.")
    elif kured.enabled and kured.end_time and (kured.start_time or "00:00").zfill(5) == kured.end_time.zfill(5):
        message = "is when the window starts, so no node would reboot. Move it, or remove both times for the whole day."
        yield Problem(f"{path}.end_time", message)


def monitoring(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses a Prometheus that could never start. Values of the user's may give it what it lacks."""
    addons, path = settings.addons, "addons.monitoring.enabled"
    if not addons.monitoring.enabled or addons.monitoring.values != {}:
        return
    if not (addons.csi.enabled or addons.local_storage.enabled):
        fix = "Turn on addons.csi or addons.local_storage, or name a StorageClass in addons.monitoring.values."
        yield Problem(path, f"needs a volume. {fix}")
    if not any(
        (pool.max_servers if addons.csi.enabled else pool.max_nodes) and admits_any_pod(pool.taints) for pool in pools
    ):
        yield Problem(path, "needs a node that takes a volume and has no taint. Add one, or take a pool's taints away.")


def duplicates(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    """Refuses a chart or an object of the user's that an add-on installs too, as each would overwrite the other."""
    addons = settings.addons
    releases = {ADDON_RELEASES[addon]: addon for addon in installed_addons(settings)}
    for name, chart in settings.charts.items():
        if addon := releases.get((chart.namespace or name, name)):
            message = f"is the release that addons.{addon} installs. Remove it, and give its values there."
            yield Problem(f"charts.{name}", message)
    for name, manifest in settings.manifests.items():
        for identity in map(identity_of, manifest.objects):
            if identity[1:] == ("Secret", "kube-system", "hcloud") and (addons.ccm.enabled or addons.csi.enabled):
                message = f"has the {identity}, which the add-ons make. Take it out, and set addons.hcloud_token."
                yield Problem(f"manifests.{name}", message)
            elif (identity.kind, identity.name) == ("ClusterIssuer", "letsencrypt") and addons.cert_manager.acme_email:
                message = f"has the {identity}, which addons.cert_manager.acme_email makes. Rename it, or keep one."
                yield Problem(f"manifests.{name}", message)
