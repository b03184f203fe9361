from unittest.mock import Mock, call

import pytest

from kube_hetzner.addons.helm.pod_security import ENFORCE, admit_pods

PRIVILEGED = {"labels": {f"pod-security.kubernetes.io/{mode}": "privileged" for mode in ("enforce", "warn", "audit")}}


@pytest.mark.parametrize(
    ("name", "labels", "writes"),
    [
        ("traefik", None, [call.create("/api/v1/namespaces", {"metadata": {"name": "traefik"} | PRIVILEGED})]),
        ("kube-system", {"team": "shop"}, [call.patch("/api/v1/namespaces/kube-system", {"metadata": PRIVILEGED})]),
        ("velero", {ENFORCE: "privileged"}, [call.patch("/api/v1/namespaces/velero", {"metadata": PRIVILEGED})]),
        ("traefik", {ENFORCE: "baseline"}, []),
        ("cert-manager", None, []),
    ],
)
def test_a_namespace_gets_the_level_that_its_pods_need_unless_the_user_has_set_one(name, labels, writes):
    api = Mock(**{"get.return_value": labels and {"metadata": {"labels": labels}}})
    admit_pods(api, name)
    assert [each for each in api.method_calls if each[0] != "get"] == writes
