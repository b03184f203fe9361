"""A k3s cluster on Hetzner Cloud, with its add-ons, in one `pulumi up`."""

from .access.cluster_access import ClusterAccess
from .access.service_account import ServiceAccount
from .access.tool import ToolRun
from .cluster import K3sCluster
from .errors import KubeHetznerError, SettingsError
from .own_machines import HetznerAddons, K3sBootstrap
from .settings.args import HetznerAddonsArgs, K3sBootstrapArgs, K3sClusterArgs

__all__ = [
    "ClusterAccess",
    "HetznerAddons",
    "HetznerAddonsArgs",
    "K3sBootstrap",
    "K3sBootstrapArgs",
    "K3sCluster",
    "K3sClusterArgs",
    "KubeHetznerError",
    "ServiceAccount",
    "SettingsError",
    "ToolRun",
]
