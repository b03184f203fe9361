"""The Pulumi package `kube-hetzner`, which serves `K3sCluster` to programs in other languages."""


def serve() -> None:
    """Runs as Pulumi's plugin. A Python program imports this file too, so the rest is imported only now."""
    from ..engine.sdk import serve_components
    from .provider import ClusterProvider

    serve_components(ClusterProvider())
