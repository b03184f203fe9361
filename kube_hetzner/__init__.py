"""A k3s cluster on Hetzner Cloud, with its add-ons, in one `pulumi up`."""

from .cluster import K3sCluster
from .errors import KubeHetznerError, SettingsError
from .settings.args import K3sClusterArgs

__all__ = ["K3sCluster", "K3sClusterArgs", "KubeHetznerError", "SettingsError"]
