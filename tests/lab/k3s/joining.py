"""A node's side of the supervisor protocol: trusting a server by the token, and asking it."""

import functools
import hashlib
import re
import ssl
import urllib.request

import requests

from .base import AGENT, write


def parse_token(token):
    """The CA's hash, the user and the password. A short token is only a password."""
    secure = re.fullmatch(r"K10([0-9a-f]*)::([^:]+):(.+)", token)
    return secure.groups() if secure else (None, None, token)


@functools.cache
def _trust(server, ca_hash):
    """Returns the file of the server's CA."""
    with urllib.request.urlopen(f"{server}/cacerts", context=ssl._create_unverified_context(), timeout=3) as reply:
        ca = reply.read()
    if ca_hash and ca_hash != hashlib.sha256(ca).hexdigest():
        raise OSError("token CA hash does not match the Cluster CA certificate hash")
    return write(AGENT / "server-ca.crt", ca.decode())


def ask(server, token, user, path, headers=None):
    ca_hash, token_user, password = parse_token(token)
    trusted = _trust(server, ca_hash)
    reply = requests.get(
        server + path, auth=(token_user or user, password), headers=headers, verify=trusted, timeout=10
    )
    if not reply.ok:
        raise OSError(f"{path}: {reply.status_code} {reply.text}")
    return reply.json()
