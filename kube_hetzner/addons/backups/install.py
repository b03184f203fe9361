"""Installs Velero, after the Secrets that it must find at its first start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pulumi import Input, Output, Resource
from pulumi_kubernetes.helm.v3 import Release

from ...common.volume_backups import NAMESPACE, RELEASE
from ...diagnosis.recorded import VeleroNames
from ...engine.scope import Scope
from ...s3.bucket import Bucket
from ...settings.model import Settings
from ...settings.values.kubernetes import Taint
from ..charts.autoscaler import SAFE_TO_EVICT
from ..helm.chart import restart_with
from ..helm.hooks import make_namespace
from ..helm.installer import Installer
from . import velero
from .location import backup_id, bucket_of, customer_key, folder_of
from .password import backup_password


@dataclass(frozen=True)
class VolumeBackupSetup:
    settings: Settings
    id: str
    folder: str
    password: Output[str]

    @classmethod
    def of(cls, scope: Scope, owner: str, settings: Settings) -> Self | None:
        """Returns None for a cluster that has never had backups. `scope` is the scope that outlives a rebuild."""
        if (password := backup_password(scope, settings.backups.volumes)) is None:
            return None
        return cls(settings, backup_id(owner, settings.generation), folder_of(scope.cluster, owner, settings), password)

    @property
    def names(self) -> VeleroNames | None:
        """Returns the names of Velero's objects, or None while the backups are turned off."""
        volumes = self.settings.backups.volumes
        # The alerts do not tell of a restore that waits, as somebody is at work on that.
        names = VeleroNames(f"{RELEASE}-{self.id}", volumes.schedule, velero.name_of_location(self.folder))
        return names if volumes.enabled else None

    def install(self, installer: Installer, taints: Sequence[Taint]) -> Release:
        settings, volumes = self.settings, self.settings.backups.volumes
        assert settings.backups.s3
        own = bucket_of(settings.backups.s3, settings)
        locations = [_location(own, self.folder, is_own=True)]
        keys = {velero.OWN_KEYS: own.apply(velero.keys_file), velero.CUSTOMER_KEY: self.password.apply(customer_key)}
        if source := volumes.restore_from:
            other = bucket_of(source.s3, settings) if source.s3 else own
            locations.append(_location(other, source.folder, is_own=False))
            keys[velero.SOURCE_KEYS] = other.apply(velero.keys_file)

        hooks = make_namespace(installer.scope, installer.k3s, NAMESPACE)
        contents = {velero.BUCKET_SECRET: keys, velero.PASSWORD_SECRET: {velero.PASSWORD_KEY: self.password}}
        secrets: list[Resource] = [
            installer.secret(name, data, namespace=NAMESPACE, hooks=hooks) for name, data in contents.items()
        ]
        # The cluster's token keeps a password from being guessed by this hash.
        annotations = restart_with(Output.concat(installer.k3s.token, *keys.values()))
        values = velero.velero_values(
            volumes,
            self.id,
            location_name=velero.name_of_location(self.folder),
            locations=locations,
            annotations={**annotations, **SAFE_TO_EVICT},
            taints=taints,
        )
        return installer.release("velero", velero.VELERO, settings.addons.velero, values, after=secrets)


def _location(bucket: Output[Bucket], folder: Input[str], *, is_own: bool) -> Output[dict[str, Any]]:
    """Returns a location for the chart. It holds none of the keys, for which the bucket is a secret."""
    known = Output.all(bucket, folder)
    return Output.unsecret(known.apply(lambda both: velero.storage_location(both[0], both[1], is_own=is_own)))
