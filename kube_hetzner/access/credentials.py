"""A cluster's credentials in parts, as cloud providers export them. No message shows a value."""

import base64
import re
from collections.abc import Iterator
from typing import Annotated, Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from ..errors import Problem, refuse
from ..settings.section import Section
from ..settings.values.fields import Many, Text
from ..settings.values.reading import DNS_NAME, plain
from .kubeconfig import Kubeconfig, certificate_user


def _pem(value: str) -> str:
    text = value if "-----BEGIN" in value else base64.b64decode("".join(value.split()), validate=True).decode()
    return "".join(f"{line.strip()}\n" for line in text.strip().splitlines())


def _certificate(value: str) -> str:
    try:
        x509.load_pem_x509_certificates((pem := _pem(value)).encode())
    except ValueError:
        raise ValueError("is not a certificate. Give it as PEM, or as base64 of PEM.") from None
    return pem


def _key(value: str) -> str:
    try:
        load_pem_private_key((pem := _pem(value)).encode(), None)
    except (ValueError, TypeError):
        raise ValueError("is not a private key. Give it with no passphrase, as PEM or as base64 of PEM.") from None
    return pem


def _server(value: str) -> str:
    if not re.fullmatch(rf"(?i)(https://)?({DNS_NAME}|\[[0-9a-f:]+\])(:\d{{1,5}})?(/\S*)?", value):
        raise ValueError("is not an API address. Write it like https://k8s.example.com:6443; the https:// is optional.")
    return "https://" + re.sub("(?i)^https://", "", value).rstrip("/")


def _token(value: str) -> str:
    if not re.fullmatch(r"[!-~]+", value):
        raise ValueError("is not a bearer token. Give the token alone, on one line and without `Bearer`.")
    return value


Certificate = Annotated[str, plain(_certificate)]


class Exec(Section):
    command: Text
    args: Many[Text] = []  # noqa: RUF012
    env: dict[Text, Text] = {}  # noqa: RUF012
    api_version: Text = "client.authentication.k8s.io/v1beta1"


class Authority(Section):
    cluster_ca_certificate: Certificate


class Credentials(Authority):
    host: Annotated[str, plain(_server)]
    client_certificate: Certificate | None = None
    client_key: Annotated[str, plain(_key)] | None = None
    token: Annotated[str, plain(_token)] | None = None
    exec: Exec | None = None

    def kubeconfig(self, name: str) -> Kubeconfig:
        refuse(self._problems())
        return Kubeconfig.of(name, server=self.host, ca_certificate=self.cluster_ca_certificate, user=self._user())

    def _problems(self) -> Iterator[Problem]:
        certificate, key = self.client_certificate, self.client_key
        ways = {"client_certificate": certificate or key, "token": self.token, "exec": self.exec}
        given = [way for way, value in ways.items() if value]
        if len(given) != 1:
            yield Problem(", ".join(given or ways), "give exactly one of these.")
        elif certificate and key:
            owner = x509.load_pem_x509_certificates(certificate.encode())[0].public_key()
            if owner != load_pem_private_key(key.encode(), None).public_key():
                yield Problem("client_key", "is not the key of client_certificate. Give the two as a pair.")
        elif certificate or key:
            yield Problem("client_key" if certificate else "client_certificate", "is missing. Give the two as a pair.")

    def _user(self) -> dict[str, Any]:
        if self.exec:
            plugin = {"apiVersion": self.exec.api_version, "command": self.exec.command, "args": self.exec.args}
            env = [{"name": name, "value": value} for name, value in self.exec.env.items()]
            return {"exec": {**plugin, "env": env, "interactiveMode": "Never"}}
        if self.client_certificate and self.client_key:
            return certificate_user(self.client_certificate, self.client_key)
        return {"token": self.token}


def authority_id(certificate: object) -> str:
    """Returns the cluster's id, as its kubeconfig would give it."""
    authority = Authority.parse({"cluster_ca_certificate": certificate or None}).cluster_ca_certificate
    return Kubeconfig.of("", server="", ca_certificate=authority, user={}).cluster_id
