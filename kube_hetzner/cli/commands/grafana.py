"""`grafana`: opens the way from this machine to Grafana, which has no public address."""

import base64

from ...access.cluster_api import ClusterApi
from ...access.run_with import private_files, run
from ...common.watch import MONITORING_NAMESPACE, MONITORING_RELEASE
from ..messages import CommandError, say
from ..stack.cluster import StoredCluster

GRAFANA = f"{MONITORING_RELEASE}-grafana"  # The name of its Service, and of the Secret with its login.


def open_grafana(cluster: StoredCluster, port: int) -> int:
    if not any(each[:2] == (MONITORING_NAMESPACE, MONITORING_RELEASE) for each in cluster.releases):
        raise CommandError("this cluster has no Grafana. Set addons.monitoring.enabled, and run `pulumi up`.")
    kubeconfig = cluster.stack.output("kubeconfig")
    say(f"Grafana is at http://127.0.0.1:{port} until you press Ctrl-C.")
    # The user's values may keep the login elsewhere.
    if secret := ClusterApi(kubeconfig).get(f"/api/v1/namespaces/{MONITORING_NAMESPACE}/secrets/{GRAFANA}"):
        user, password = (base64.b64decode(secret["data"][f"admin-{each}"]).decode() for each in ("user", "password"))
        say(f"Log in as {user}, with the password {password}")
    forward = ["kubectl", "port-forward", f"--namespace={MONITORING_NAMESPACE}", f"service/{GRAFANA}", f"{port}:80"]
    with private_files(kubeconfig=kubeconfig) as folder:
        return run(forward, KUBECONFIG=str(folder / "kubeconfig"))
