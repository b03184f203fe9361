"""Velero's chart and its values."""

import base64
import json
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input

from ...common.volume_backups import BACKUP_LABEL, NAMESPACE, POLICY, RELEASE
from ...s3.bucket import Bucket
from ...settings.model import VolumeBackups
from ...settings.values.kubernetes import Taint
from ..helm.chart import HelmChart
from .hold import hold_claims
from .location import holds_secrets

VELERO = HelmChart.of_addon("velero", "12.1.0", "https://vmware-tanzu.github.io/helm-charts")
IMAGE_TAG, PLUGIN_IMAGE = "v1.18.3", "docker.io/velero/velero-plugin-for-aws:v1.14.3"
# Velero reads the password under these names, and makes that Secret with a public password if it finds none.
PASSWORD_SECRET, PASSWORD_KEY = "velero-repo-credentials", "repository-password"
# The chart mounts this Secret at /credentials, and takes the cluster's own keys from `cloud`.
BUCKET_SECRET, OWN_KEYS, SOURCE_KEYS, CUSTOMER_KEY = "velero-bucket", "cloud", "source", "customer-key"

_SKIPPED = [{"volumeTypes": ["emptyDir", "ephemeral"]}, {"pvcLabels": {BACKUP_LABEL: "false"}}]
_RULES = {"version": "v1", "volumePolicies": [{"conditions": each, "action": {"type": "skip"}} for each in _SKIPPED]}
# Many S3 services refuse the checksums that Amazon's SDK adds. And Hetzner's metadata service is not Amazon's.
_ENVIRONMENT = {"AWS_REQUEST_CHECKSUM_CALCULATION": "when_required", "AWS_EC2_METADATA_DISABLED": "true"}


def velero_values(
    settings: VolumeBackups,
    backup_id: str,
    *,
    location_name: str,
    locations: Sequence[Input[Mapping[str, Any]]],
    annotations: Mapping[str, Input[str]],
    taints: Sequence[Taint],
) -> dict[str, Any]:
    return {
        "image": {"tag": IMAGE_TAG},
        "initContainers": [
            {"name": "s3-plugin", "image": PLUGIN_IMAGE, "volumeMounts": [{"name": "plugins", "mountPath": "/target"}]}
        ],
        "podAnnotations": annotations,
        "tolerations": [taint.toleration for taint in taints],
        "resources": {"requests": {"cpu": "50m", "memory": "128Mi"}},
        "credentials": {"existingSecret": BUCKET_SECRET},
        # With this mount, Velero cannot start while our password is missing.
        "extraVolumes": [{"name": "password", "secret": {"secretName": PASSWORD_SECRET}}],
        "extraVolumeMounts": [{"name": "password", "mountPath": "/password", "readOnly": True}],
        "upgradeCRDs": False,  # The step `settle` does that.
        "snapshotsEnabled": False,
        "deployNodeAgent": True,
        "nodeAgent": {
            "tolerations": [{"operator": "Exists"}],
            "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}},
            "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "100%"}},
        },
        "configuration": {
            "backupStorageLocation": [*locations],
            "defaultBackupStorageLocation": location_name,
            "disableInformerCache": True,  # A restore would otherwise hold all objects of each kind in memory.
            "extraEnvVars": [{"name": name, "value": value} for name, value in _ENVIRONMENT.items()],
        },
        "configMaps": {POLICY: {"data": {"policy.json": json.dumps(_RULES)}}},
        "schedules": {backup_id: {"schedule": settings.schedule, "template": _backup(settings, location_name)}},
        **({"extraObjects": hold_claims(f"{RELEASE}-{backup_id}")} if settings.restore_from else {}),
    }


def _backup(settings: VolumeBackups, location_name: str) -> dict[str, Any]:
    only, left_out = [*dict.fromkeys(settings.namespaces)], [*dict.fromkeys([NAMESPACE, *settings.exclude_namespaces])]
    return {
        "storageLocation": location_name,
        "ttl": f"{24 * settings.keep_days}h",
        **({"includedNamespaces": only} if only else {"includedNamespaces": ["*"], "excludedNamespaces": left_out}),
        "excludedResources": ["events", "events.events.k8s.io", *([] if settings.include_secrets else ["secrets"])],
        "defaultVolumesToFsBackup": True,
        "snapshotVolumes": False,
        "resourcePolicy": {"kind": "configmap", "name": f"{RELEASE}-{POLICY}"},
    }


def name_of_location(folder: str) -> str:
    """Names a location after its folder, so that a cluster which is restored from etcd finds it under the same name."""
    return folder.rpartition("/")[2]


def storage_location(bucket: Bucket, folder: str, *, is_own: bool) -> dict[str, Any]:
    config = {
        "region": bucket.region,
        "s3Url": bucket.endpoint if bucket.endpoint.startswith("http://") else f"https://{bucket.endpoint}",
        "s3ForcePathStyle": str(bucket.lookup_type != "dns").lower(),
        "checksumAlgorithm": "",
        **({} if bucket.verifies else {"insecureSkipTLSVerify": "true"}),
        **({"customerKeyEncryptionFile": f"/credentials/{CUSTOMER_KEY}"} if holds_secrets(folder) else {}),
    }
    source = {"accessMode": "ReadOnly", "credential": {"name": BUCKET_SECRET, "key": SOURCE_KEYS}}
    return {
        "name": name_of_location(folder),
        "provider": "aws",
        "bucket": bucket.name,
        "prefix": folder,
        "config": config,
        **({"caCert": base64.b64encode(bucket.authorities.encode()).decode()} if bucket.authorities else {}),
        **({"accessMode": "ReadWrite", "default": True} if is_own else source),
    }


def keys_file(bucket: Bucket) -> str:
    keys = {"access_key_id": bucket.access_key, "secret_access_key": bucket.secret_key}
    keys |= {"session_token": bucket.session_token} if bucket.session_token else {}
    return "[default]\n" + "".join(f"aws_{name} = {value}\n" for name, value in keys.items())
