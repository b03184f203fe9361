"""k3s's options, the add-ons and the snapshots of etcd."""

import re
import shlex

import yaml

from ..telling import Paragraph
from ..yaml_file import documents_in
from .conversion import Conversion
from .old_config import Part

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
    key = "private_registry_config"
    origin = mirror.path(key)
    try:
        [config] = documents_in(mirror.text(key)) or [{}]
        mirrors = {name: dict(each or {}) for name, each in (config.pop("mirrors", None) or {}).items()}
        logins = {name: dict(each or {}) for name, each in (config.pop("configs", None) or {}).items()}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        mirror.leave_out(key, "It could not be read as k3s's registries.yaml. Write it under registries.")
        return
    for name, each in mirrors.items():
        new.put(["registries", "mirrors", name], each, f"{origin}.mirrors.{name}")
    for name, each in logins.items():
        if tls := each.pop("tls", None):
            new.put(["registries", "configs", name, "tls"], tls, f"{origin}.configs.{name}.tls")
        if each:
            reason = "It is a secret. Set it under registries.configs with `pulumi config set --secret --path`."
            mirror.tell(f"{origin}.configs.{name}.auth", reason)
    if config:
        mirror.tell(origin, "Only its mirrors and configs were read.")


def carry_backups(top: Part, new: Conversion) -> None:
    datastore = top.section("datastore")
    etcd = datastore.section("etcd")
    datastore.leave_out("mode", "The control planes always run etcd.", unless="etcd")
    datastore.leave_out("external_datastore_endpoint", "The control planes always run etcd.")
    new.put("backups.schedule", etcd.text("snapshot_schedule_cron", "0 * * * *"), etcd.path("snapshot_schedule_cron"))
    new.put("backups.retention", etcd.number("snapshot_retention", 24), etcd.path("snapshot_retention"))

    bucket = {key: etcd.text(f"s3_{key}") for key in ("endpoint", "bucket", "region", "folder")}
    if not etcd.flag("s3_enabled", False):
        etcd.ignore("s3_access_key", "s3_secret_key", "s3_force_path_style")
        return
    reason = "A bucket cannot be set without its secret keys, so snapshots stay on the nodes until you set it."
    for key in ("enabled", *bucket, "access_key", "secret_key"):
        etcd.leave_out(f"s3_{key}", reason)
    etcd.leave_out("s3_force_path_style", "Set etcd-s3-bucket-lookup-type to path in k3sConfig.", unless=False)

    commands = [_set_in_bucket(key, value) for key, value in bucket.items() if value or key in ("endpoint", "bucket")]
    commands += [_set_in_bucket(key, "", "--secret") for key in ("accessKey", "secretKey")]
    new.to_do.append(Paragraph("To set the bucket, run these after `pulumi stack init prod`:", commands=commands))


def _set_in_bucket(key: str, value: str, *flags: str) -> str:
    """Returns a `config set`. Pulumi asks for a value that was in the environment, or that holds a login."""
    words = ["pulumi", "config", "set", "--stack", "prod", *flags, "--path", f"backups.s3.{key}"]
    return shlex.join([*words, value] if re.fullmatch(r"\w[-\w.:/]*", value) else words)
