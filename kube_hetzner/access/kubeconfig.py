"""Writes a kubeconfig."""

import base64
from collections.abc import Mapping
from typing import Any

import yaml


def render_kubeconfig(name: str, *, server: str, ca_certificate: str, user: Mapping[str, Any]) -> str:
    """Cluster, user and context all take the name, so that several of these can be merged."""
    cluster = {"server": server, "certificate-authority-data": encode(ca_certificate)}
    return yaml.safe_dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": dict(user)}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        },
        sort_keys=False,
    )


def certificate_user(certificate: str, key: str) -> dict[str, str]:
    return {"client-certificate-data": encode(certificate), "client-key-data": encode(key)}


def encode(pem: str) -> str:
    return base64.b64encode(pem.encode()).decode()
