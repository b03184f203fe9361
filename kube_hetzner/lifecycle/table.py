"""What we know of each minor version of Kubernetes, and of each operating system."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple


class Minor(NamedTuple):
    end_of_life: date
    newest_patch: str
    # The oldest version of each add-on's chart that is made for this minor.
    oldest_charts: Mapping[str, str]
    autoscaler: str  # The tag of its image.
    # By k3s's option, the flags with which a component no longer starts. A `*` stands for any text.
    removed_flags: Mapping[str, Sequence[str]] = {}
    removed_feature_gates: Sequence[str] = ()
    # The next minor brings a new etcd, which is safe to reach only from this release on. scripts/node/lib/upgrade.sh
    # has these too.
    lowest_to_leave_from: str | None = None
    # A late patch of this minor that has the new etcd already.
    patch_with_new_etcd: str | None = None


_FLAGS_OF_CADVISOR = """
    application-metrics-count-limit boot-id-file container-hints containerd containerd-namespace enable-load-reader
    event-storage-*-limit global-housekeeping-interval log-cadvisor-usage machine-id-file storage-driver-*
"""

MINORS = {
    33: Minor(
        end_of_life=date(2026, 6, 28),
        newest_patch="v1.33.13+k3s2",
        oldest_charts={"ccm": "1.30.1", "csi": "2.20.2"},
        autoscaler="v1.34.5",  # From 1.35 on, it waits for an API that came with Kubernetes 1.34.
        removed_flags={"kube-apiserver-arg": ["cloud-config"]},
        lowest_to_leave_from="v1.33.7+k3s3",  # etcd 3.6 needs 3.5.26.
        patch_with_new_etcd="v1.33.13+k3s2",
    ),
    34: Minor(
        end_of_life=date(2026, 10, 27),
        newest_patch="v1.34.13+k3s1",
        oldest_charts={"ccm": "1.30.1", "csi": "2.20.2"},
        autoscaler="v1.34.5",
        removed_flags={"kubelet-arg": ["cloud-config"]},
        removed_feature_gates=["DevicePluginCDIDevices", "LegacySidecarContainers", "PodDisruptionConditions"],
    ),
    35: Minor(
        end_of_life=date(2027, 2, 28),
        newest_patch="v1.35.10+k3s1",
        oldest_charts={"ccm": "1.30.1", "csi": "2.20.2"},
        autoscaler="v1.35.2",
        removed_flags={"kubelet-arg": ["pod-infra-container-image"]},
        removed_feature_gates=["SizeMemoryBackedVolumes"],
    ),
    36: Minor(
        end_of_life=date(2027, 6, 28),
        newest_patch="v1.36.6+k3s1",
        oldest_charts={"ccm": "1.31.0", "csi": "2.20.2"},
        autoscaler="v1.36.1",
        removed_feature_gates=[
            "CSIMigrationPortworx",
            "HonorPVReclaimPolicy",
            "InTreePluginPortworxUnregister",
            "WatchFromStorageWithoutResourceVersion",
        ],
        lowest_to_leave_from="v1.36.2+k3s1",  # etcd 3.7 needs 3.6.11.
    ),
    37: Minor(
        end_of_life=date(2027, 10, 28),
        newest_patch="v1.37.2+k3s1",
        oldest_charts={"ccm": "1.35.0", "csi": "2.22.1"},  # These are our pins. Hetzner's own tables end at 1.36.
        autoscaler="v1.37.0",
        removed_flags={"kubelet-arg": _FLAGS_OF_CADVISOR.split(), "etcd-arg": ["experimental-*"]},
        removed_feature_gates=[
            "AnyVolumeDataSource",
            "DeclarativeValidationTakeover",
            "GangScheduling",
            "PreventStaticPodAPIReferences",
            "WorkloadAwarePreemption",
        ],
    ),
}
# From this minor on, k3s installs the CRDs of the Gateway API, and overwrites any that are there.
FIRST_WITH_GATEWAY_CRDS = 37
GATEWAY_API_OF_K3S = "v1.6.1"  # Its standard channel comes with that minor.

# The last day of free security updates, by the name of the image at Hetzner.
SYSTEMS = {
    "debian-11": date(2026, 8, 31),
    "debian-12": date(2028, 6, 30),
    "debian-13": date(2030, 6, 30),
    "ubuntu-20.04": date(2025, 5, 29),
    "ubuntu-22.04": date(2027, 6, 1),
    "ubuntu-24.04": date(2029, 5, 31),
    "ubuntu-26.04": date(2031, 5, 29),
}


def nearest(minor: int) -> Minor:
    """Returns what is known of a minor, or of the nearest one in the table."""
    return MINORS[min(max(minor, min(MINORS)), max(MINORS))]
