"""The few requests that the gate, our hooks and the command make of the cluster's API, as its administrator."""

from ..remote.kube_api import TIMEOUT_SECONDS, KubeApi
from .kubeconfig import Kubeconfig


class ClusterApi(KubeApi):
    def __init__(self, kubeconfig: str, seconds: int = TIMEOUT_SECONDS) -> None:
        read = Kubeconfig.read(kubeconfig)
        super().__init__(read.cluster["server"], read.tls_context(), seconds)
