"""A small client for the Kubernetes API."""

import json
import os
from pathlib import Path

import requests

from .base import write

UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"
ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
PATCHES = {"merge": "merge-patch+json", "strategic": "strategic-merge-patch+json", "apply": "apply-patch+yaml"}


class Kube:
    """Every failure is an OSError."""

    def __init__(self, server, ca, *, identity=None, token=None):
        self.server, self.ca, self.identity = server, str(ca), identity and str(identity)
        self._session = requests.Session()
        self._session.trust_env, self._session.verify, self._session.cert = False, self.ca, self.identity
        if token:
            self._session.headers["Authorization"] = f"Bearer {token}"

    @classmethod
    def in_a_pod(cls):
        api = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}:{os.environ['KUBERNETES_SERVICE_PORT']}"
        return cls(api, ACCOUNT / "ca.crt", token=(ACCOUNT / "token").read_text())

    def call(self, method, path, body=None, *, allow=(), headers=None):
        reply = self._session.request(method, self.server + path, json=body, headers=headers, timeout=(2, 8))
        if reply.status_code in allow:
            return None
        if not reply.ok:
            raise OSError(f"{method} {path}: {reply.status_code} {reply.text[:300]}")
        return reply.json() if "json" in reply.headers.get("Content-Type", "") else reply.text

    def get(self, path):
        return self.call("GET", path, allow=[404])

    def items(self, path):
        return self.call("GET", path)["items"]

    def patch(self, path, body, kind="merge"):
        return self.call("PATCH", path, body, headers={"Content-Type": f"application/{PATCHES[kind]}"}, allow=[404])

    def apply(self, collection, body):
        return self.patch(f"{collection}/{body['metadata']['name']}?fieldManager=k3s&force=true", body, "apply")

    def await_change(self, path, listed, seconds):
        query = {"watch": 1, "resourceVersion": listed["metadata"]["resourceVersion"], "timeoutSeconds": seconds}
        with self._session.get(self.server + path, params=query, stream=True, timeout=(2, seconds + 3)) as events:
            next(events.iter_content(None), None)

    def write_kubeconfig(self, path):
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "default", "cluster": {"server": self.server, "certificate-authority": self.ca}}],
            "users": [{"name": "default", "user": {"client-certificate": self.identity, "client-key": self.identity}}],
            "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
            "current-context": "default",
        }
        return write(path, json.dumps(config))
