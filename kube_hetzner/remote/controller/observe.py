"""Asks k3s about the cluster. A query that fails says why on stderr, and gives None."""

from __future__ import annotations

import base64
import http.client
import json
import ssl
import subprocess
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .facts import Health, KubeNode, Member

API_PORT = 6443
HERE = "127.0.0.1"
# This node gets longer to answer than a peer, since it may restart without a check if it is taken for down.
PEER_SECONDS, OWN_SECONDS = 3, 20
TLS = Path("/var/lib/rancher/k3s/server/tls")
TOKEN = Path("/etc/rancher/k3s/token")
PRIVATE_NETWORK = Path("/etc/kube-hetzner/private-network")
_NO_ANSWER = (OSError, http.client.HTTPException)


def members(address: str) -> list[Member] | None:
    """Asks a control plane for etcd's members. k3s ships no etcdctl, but its own port has the list."""
    try:
        # A control plane that has not joined yet has no copy of the CA, so its step brings the CA.
        context = ssl.create_default_context(cafile=_brought_or("ca.crt", TLS / "server-ca.crt"))
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # As Go, and so k3s itself, verifies.
        password = TOKEN.read_text("utf-8").strip().rpartition(":")[2]
        login = {"Authorization": "Basic " + base64.b64encode(f"server:{password}".encode()).decode()}
        status, body = _get(address, "/db/info", context, login)
        if status != 200:
            raise OSError(f"status {status}")
        return parse_members(json.loads(body))
    except (*_NO_ANSWER, ValueError, LookupError) as error:
        print(f"{address} did not list etcd's members: {error}", file=sys.stderr)
        return None


def parse_members(listing: Mapping[str, Any]) -> list[Member]:
    """Returns the members that have started. Only then does k3s name a member: after its node, with a random suffix."""
    return [
        Member(
            name=member["name"],
            node=member["name"].rpartition("-")[0],
            address=str(urlsplit(member["peerURLs"][0]).hostname),
            is_voter=not member.get("isLearner"),
        )
        for member in listing["members"]
        if member.get("name")
    ]


def listed(kind: str, *flags: str) -> list[Mapping[str, Any]] | None:
    command = ["k3s", "kubectl", "--request-timeout=20s", "get", kind, *flags, "--output=json"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    return None if result.returncode else list(json.loads(result.stdout)["items"])


def nodes() -> list[KubeNode] | None:
    items = listed("nodes")
    return None if items is None else [parse_node(item) for item in items]


def parse_node(item: Mapping[str, Any]) -> KubeNode:
    metadata = item["metadata"]
    labels, annotations = metadata.get("labels", {}), metadata.get("annotations", {})
    conditions = {condition["type"]: condition["status"] for condition in item.get("status", {}).get("conditions", [])}
    return KubeNode(
        name=metadata["name"],
        is_ready=conditions.get("Ready") == "True",
        is_down=conditions.get("Ready") == "Unknown",
        is_static="kube-hetzner/node" in labels,
        template_hash=labels.get("kube-hetzner/autoscaled", ""),
        pool=labels.get("kube-hetzner/pool", ""),
        ssh=annotations.get("kube-hetzner/ssh", ""),
        is_being_removed="deletionTimestamp" in metadata or _is_leaving_etcd(annotations),
        removed_address=annotations.get("kube-hetzner/removed-from", ""),
    )


def _is_leaving_etcd(annotations: Mapping[str, str]) -> bool:
    """Tells whether the Node's member is to be removed, or has been.

    Once it has removed a member, k3s replaces the request with that member's name. A node that has joined etcd again
    since then has a member of another name.
    """
    removed = annotations.get("etcd.k3s.cattle.io/removed-node-name")
    is_removed = removed is not None and annotations.get("etcd.k3s.cattle.io/node-name", removed) == removed
    return is_removed or "etcd.k3s.cattle.io/remove" in annotations


def health(addresses: Iterable[str]) -> dict[str, Health]:
    distinct = list(dict.fromkeys(addresses))
    with ThreadPoolExecutor() as threads:
        return dict(zip(distinct, threads.map(_health, distinct)))


def _health(address: str) -> Health:
    """Asks k3s how far it has come. It answers 503 until its API starts, and then a stranger 401, ready or not."""
    anonymous = _trusting_any_server()
    if _status(address, "/ping", anonymous) != 200:
        return Health.DOWN
    if _status(address, "/readyz", anonymous) not in (200, 401, 403):
        return Health.STARTING
    certificate, key = (_brought_or(f"admin.{part}", TLS / f"client-admin.{part}") for part in ("crt", "key"))
    if not certificate.exists():
        return Health.API_STARTED
    administrator = _trusting_any_server()
    administrator.load_cert_chain(certificate, key)
    return Health.READY if _status(address, "/readyz", administrator) == 200 else Health.API_STARTED


def _trusting_any_server() -> ssl.SSLContext:
    """Returns a context for requests with no secret. A joining node verifies the server by the hash in its token."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _brought_or(name: str, own: Path) -> Path:
    return Path("data", name) if Path("data", name).exists() else own


def _status(address: str, path: str, context: ssl.SSLContext) -> int | None:
    try:
        return _get(address, path, context, {})[0]
    except _NO_ANSWER:
        return None


def _get(address: str, path: str, context: ssl.SSLContext, headers: Mapping[str, str]) -> tuple[int, bytes]:
    timeout = OWN_SECONDS if address == HERE else PEER_SECONDS
    connection = http.client.HTTPSConnection(address, API_PORT, timeout=timeout, context=context)
    try:
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        return reply.status, reply.read()
    finally:
        connection.close()
