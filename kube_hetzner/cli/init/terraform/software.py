"""k3s, the add-ons, the SSH keys and the snapshots of etcd. Where defaults differ, the module's are written out."""

from ....settings.values.ssh_keys import public_key
from ..converting.conversion import Conversion
from ..converting.k3s_settings import BUCKET_IS_LEFT_OUT, BUCKET_KEYS, carry_registries, how_to_set_the_bucket
from ..converting.old_config import OldConfig, Part
from ..telling import Paragraph
from .switches import either, is_on

_NO_VERSION = Paragraph(
    "The file names no exact version of k3s, so the new cluster gets this library's default. To have the old cluster's "
    "instead, read it from `kubectl get nodes`, and set it before the first `up`:",
    commands=["pulumi config set --stack prod k3sVersion VERSION"],
)


def carry_software(old: OldConfig, new: Conversion) -> None:
    top = old.top
    new.differs("Nodes run Ubuntu. k3s is upgraded when you run `kube-hetzner upgrade`, and never by itself.")
    _carry_k3s(top, new)
    _carry_addons(top, new)
    _carry_os_updates(old, new)
    _carry_ssh_keys(top, new)
    _carry_backups(top, new)


def _carry_k3s(top: Part, new: Conversion) -> None:
    key = either(top, "k3s_version", "install_k3s_version")
    new.put("k3s_version", top.text(key), key)
    if not top.text(key):
        new.to_do.append(_NO_VERSION)
    for number, argument in enumerate(top.texts("kube_apiserver_args")):
        if new.is_free_of_secrets(argument, origin := f"kube_apiserver_args[{number}]"):
            new.add("k3s_config.kube-apiserver-arg", argument, origin)
    new.put("k3s_config.cluster-dns", top.text("cluster_dns_ipv4"), "cluster_dns_ipv4")
    carry_registries(top, either(top, "registries_config", "k3s_registries"), new)


def _carry_addons(top: Part, new: Conversion) -> None:
    new.put("addons.cert_manager.enabled", top.flag("enable_cert_manager", True), "enable_cert_manager")
    if not is_on(top, "enable_hetzner_csi", "disable_hetzner_csi"):
        new.put("addons.csi.enabled", False, either(top, "enable_hetzner_csi", "disable_hetzner_csi"))
    if top.flag("enable_local_storage", False):
        new.put("addons.local_storage.enabled", True, "enable_local_storage")
    if not top.flag("enable_metrics_server", True):
        new.add("k3s_config.disable", "metrics-server", "enable_metrics_server")


def _carry_os_updates(old: OldConfig, new: Conversion) -> None:
    """Turns kured on only if it is certain that the old cluster's nodes could reboot at any time too."""
    top = old.top
    updates, reboots = top.flag("automatically_upgrade_os", True), top.flag("enable_kured", True)
    if not updates:
        new.put("os_updates", False, "automatically_upgrade_os")
    if top.value("kured_options"):
        top.leave_out("kured_options", "Nodes do not reboot until you turn on addons.kured, with its days and times.")
    elif updates and reboots and old.unresolved.isdisjoint(["automatically_upgrade_os", "kured_options"]):
        new.put("addons.kured.enabled", True, "enable_kured")


def _carry_ssh_keys(top: Part, new: Conversion) -> None:
    others = "ssh_additional_public_keys"
    keys = {key.strip(): f"{others}[{number}]" for number, key in enumerate(top.texts(others))}
    for key, origin in ({top.text("ssh_public_key"): "ssh_public_key"} | keys).items():
        try:
            new.add("ssh.authorized_keys", public_key(key), origin)
        except ValueError:
            if key:
                top.tell(origin, "It is not an SSH public key. Put yours in ssh.authorizedKeys.")


def _carry_backups(top: Part, new: Conversion) -> None:
    backup = top.section("etcd_s3_backup")
    if [*backup]:
        new.put("backups.schedule", backup.text(key := "etcd-snapshot-schedule-cron"), backup.path(key))
        new.put("backups.retention", backup.text(key := "etcd-snapshot-retention"), backup.path(key))
        bucket = {key: backup.text(f"etcd-s3-{key}") for key in BUCKET_KEYS}
        new.to_do.append(how_to_set_the_bucket({key: new.unless_secret(value) for key, value in bucket.items()}))
        backup.ignore("etcd-s3-access-key", "etcd-s3-secret-key")
        backup.leave_out_the_rest("The nearest is k3sConfig.")
        top.tell("etcd_s3_backup", BUCKET_IS_LEFT_OUT)
