"""k3s's options, the add-ons and the snapshots of etcd."""

from ..converting.conversion import Conversion
from ..converting.k3s_settings import BUCKET_IS_LEFT_OUT, BUCKET_KEYS, carry_registries, how_to_set_the_bucket
from ..converting.old_config import Part

_ARGUMENTS = {
    "kube_api_server_args": "kube-apiserver-arg",
    "kube_scheduler_args": "kube-scheduler-arg",
    "kube_controller_manager_args": "kube-controller-manager-arg",
    "kube_cloud_controller_manager_args": "kube-cloud-controller-manager-arg",
    "kubelet_args": "kubelet-arg",
    "kube_proxy_args": "kube-proxy-arg",
}
_AUTOSCALER_TIMES = (
    "scan_interval",
    "scale_down_delay_after_add",
    "scale_down_delay_after_delete",
    "scale_down_delay_after_failure",
    "max_node_provision_time",
)
_AUTOSCALER_ARGUMENTS = ("addons", "autoscaler", "values", "extraArgs")
_FROM_A_CHART = "Add-ons come from Helm charts. Each has a version and values under addons."


def carry_k3s(top: Part, new: Conversion) -> None:
    new.put("k3s_version", top.text("k3s_version"), "k3s_version")
    for key, option in _ARGUMENTS.items():
        for number, argument in enumerate(top.texts(key)):
            if new.is_free_of_secrets(argument, origin := f"{key}[{number}]"):
                new.add(f"k3s_config.{option}", argument, origin)


def carry_addons(top: Part, new: Conversion) -> None:
    """Carries the add-ons over. Where the two tools' defaults differ, the new cluster gets what the old cluster has."""
    addons = top.section("addons")
    for key, ours in {"cloud_controller_manager": "ccm", "csi_driver": "csi"}.items():
        if not addons.section(key).flag("enabled", True):
            new.put(f"addons.{ours}.enabled", False, addons.path(key))
        addons.section(key).leave_out("manifest_url", _FROM_A_CHART)
    new.put("addons.traefik.enabled", addons.section("traefik").flag("enabled", False), addons.path("traefik"))
    if addons.section("traefik").flag("enabled", False):
        new.differs("Traefik answers on the nodes' ports 80 and 443. For a load balancer, set ingress.loadBalancer.")
    if not addons.section("metrics_server").flag("enabled", False):
        new.add("k3s_config.disable", "metrics-server", addons.path("metrics_server"))
    addons.section("servicelb").leave_out("enabled", "Services get Hetzner's load balancers.", unless=False)
    if addons.section("local_path_storage_class").flag("enabled", False):
        new.put("addons.local_storage.enabled", True, addons.path("local_path_storage_class"))
    upgrades, reason = addons.section("system_upgrade_controller"), "To upgrade, raise k3sVersion and run `pulumi up`."
    upgrades.leave_out("enabled", reason, unless=False)
    upgrades.leave_out_the_rest(reason)
    _carry_autoscaler(top, addons.section("cluster_autoscaler"), new)
    _carry_registries(addons.section("embedded_registry_mirror"), new)


def _carry_autoscaler(top: Part, autoscaler: Part, new: Conversion) -> None:
    autoscaler.leave_out("enabled", "The autoscaler is installed whenever a pool has autoscale.", unless=True)
    for key in ("manifest_url", "local_manifest_path", "container_image_tag"):
        autoscaler.leave_out(key, _FROM_A_CHART)
    for key in filter(autoscaler.text, _AUTOSCALER_TIMES):
        new.put([*_AUTOSCALER_ARGUMENTS, key.replace("_", "-")], autoscaler.text(key), autoscaler.path(key))
    seen = set()
    for number, argument in enumerate(top.texts("cluster_autoscaler_args")):
        name, _, value = argument.strip().lstrip("-").partition("=")
        if name in seen:
            top.tell(f"cluster_autoscaler_args[{number}]", "It repeats a flag. See addons.autoscaler.values.extraArgs.")
        elif new.is_free_of_secrets(argument, origin := f"cluster_autoscaler_args[{number}]"):
            new.put([*_AUTOSCALER_ARGUMENTS, name], value or "true", origin)
        seen.add(name)


def _carry_registries(mirror: Part, new: Conversion) -> None:
    if mirror.flag("enabled", True):
        new.put("registries.embedded_mirror", True, mirror.place)
    carry_registries(mirror, "private_registry_config", new)


def carry_backups(top: Part, new: Conversion) -> None:
    datastore = top.section("datastore")
    etcd = datastore.section("etcd")
    datastore.leave_out("mode", "The control planes always run etcd.", unless="etcd")
    datastore.leave_out("external_datastore_endpoint", "The control planes always run etcd.")
    new.put("backups.schedule", etcd.text("snapshot_schedule_cron", "0 * * * *"), etcd.path("snapshot_schedule_cron"))
    new.put("backups.retention", etcd.number("snapshot_retention", 24), etcd.path("snapshot_retention"))

    bucket = {key: etcd.text(f"s3_{key}") for key in BUCKET_KEYS}
    if not etcd.flag("s3_enabled", False):
        etcd.ignore("s3_access_key", "s3_secret_key", "s3_force_path_style")
        return
    for key in ("enabled", *bucket, "access_key", "secret_key"):
        etcd.leave_out(f"s3_{key}", BUCKET_IS_LEFT_OUT)
    etcd.leave_out("s3_force_path_style", "Set etcd-s3-bucket-lookup-type to path in k3sConfig.", unless=False)
    new.to_do.append(how_to_set_the_bucket(bucket))
