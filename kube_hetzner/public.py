"""The public names, which users import from `kube_hetzner` itself."""
# ruff: noqa: F403, F405 - `__all__` names each type of `args`, and a test checks that it is whole.

from .access.cluster_access import ClusterAccess
from .access.service_account import ServiceAccount
from .access.tool import ToolRun
from .components.cluster import K3sCluster
from .components.own_machines import HetznerAddons, K3sBootstrap
from .errors import KubeHetznerError, SettingsError
from .settings.args import *
from .state.nodes import NodeDetails, SshEndpoint

__all__ = [
    "AddonArgs",
    "AlertsArgs",
    "ApiArgs",
    "ApiNamesArgs",
    "AutoscaleArgs",
    "BackupSourceArgs",
    "BackupsArgs",
    "CertManagerArgs",
    "ChartArgs",
    "ClusterAccess",
    "ClusterAddonsArgs",
    "ClusterNetworkArgs",
    "ControlPlaneArgs",
    "CsiArgs",
    "DedicatedHostArgs",
    "DnsArgs",
    "EtcdBackupsArgs",
    "ExtraPortArgs",
    "FileArgs",
    "FirewallArgs",
    "FirewallRuleArgs",
    "HealingArgs",
    "HetznerAddons",
    "HetznerAddonsArgs",
    "IngressArgs",
    "K3sBootstrap",
    "K3sBootstrapArgs",
    "K3sCluster",
    "K3sClusterArgs",
    "KubeHetznerError",
    "KuredArgs",
    "LocalStorageArgs",
    "ManifestFileArgs",
    "MirrorArgs",
    "MonitoringArgs",
    "NetworkArgs",
    "NodeDetails",
    "NodePoolArgs",
    "NodeSetupArgs",
    "RegistriesArgs",
    "RegistryArgs",
    "RegistryAuthArgs",
    "RegistryTlsArgs",
    "RestoreArgs",
    "S3Args",
    "ServiceAccount",
    "SettingsError",
    "SshArgs",
    "SshEndpoint",
    "SshHostArgs",
    "SshLoginArgs",
    "StorageClassArgs",
    "TargetPortsArgs",
    "ToolRun",
    "TraefikArgs",
    "UserChartArgs",
    "VolumeBackupsArgs",
    "VswitchArgs",
]
