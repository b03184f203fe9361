"""Reads and writes kubeconfigs. Error messages never quote a value, because any value may be a secret."""

import base64
import contextlib
import hashlib
import ssl
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import yaml

from ..common.yaml_text import to_yaml
from ..errors import Problem, SettingsError


@dataclass(frozen=True)
class Kubeconfig:
    """One context of a kubeconfig."""

    name: str
    cluster: Mapping[str, Any]
    user: Mapping[str, Any]
    namespace: str | None = None

    @classmethod
    def of(cls, name: str, *, server: str, ca_certificate: str, user: Mapping[str, Any]) -> "Kubeconfig":
        return cls(name, {"server": server, "certificate-authority-data": _encode(ca_certificate)}, user)

    @classmethod
    def read(cls, given: object, *, context: str | None = None, path: str = "kubeconfig") -> "Kubeconfig":
        """Reads a kubeconfig from YAML or JSON text, from base64 of such text, or from a mapping."""

        def refuse(message: str) -> NoReturn:
            raise SettingsError([Problem(path, message)]) from None

        def entries(kind: str) -> dict[str, Any]:
            listed = document.get(f"{kind}s") or []
            if not isinstance(listed, list) or not all(isinstance(each, Mapping) and "name" in each for each in listed):
                refuse(f"its {kind}s must be a list of entries with names.")
            return {str(each["name"]): each[kind] for each in listed if isinstance(each.get(kind), Mapping)}

        try:
            document = _document(given)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            where = f" at line {mark.line + 1}" if mark else ""
            refuse(f"is not valid YAML{where}. Look for tabs, non-breaking spaces, ``` or a cut-off end.")
        if not document:
            refuse("is empty. Pulumi would take that for your own ~/.kube/config, so give the cluster's.")
        if not isinstance(document, Mapping):
            refuse("is not a kubeconfig. Give the file's content, and not its path.")

        contexts = entries("context")
        name = context or str(document.get("current-context") or (next(iter(contexts)) if len(contexts) == 1 else ""))
        if name not in contexts:
            refuse(
                f"has no {'such' if name else 'current'} context. Choose one with `context`, from: {list(contexts)}."
            )
        chosen = contexts[name]
        cluster, user = (entries(kind).get(str(chosen.get(kind))) for kind in ("cluster", "user"))
        if not cluster or not cluster.get("server"):
            refuse(f"its context {name} names no cluster with a server.")
        if not user:
            refuse(f"its context {name} names no user with credentials.")
        for field, value in {**cluster, **user}.items():
            if value in ("DATA+OMITTED", "REDACTED"):
                refuse(f"its {field} is blanked out. Export it with `kubectl config view --raw --flatten`.")
        return cls(name, cluster, user, chosen.get("namespace"))

    @property
    def cluster_id(self) -> str:
        """Returns the hash of the CA, whatever its line ends, or without a CA the hash of the API's address."""
        try:
            authority = base64.b64decode(self.cluster.get("certificate-authority-data") or "")
        except (ValueError, TypeError):
            raise SettingsError([Problem("kubeconfig", "its certificate-authority-data is not base64.")]) from None
        lines = authority.strip().splitlines() or [str(self.cluster["server"]).encode()]
        return hashlib.sha256(b"".join(line + b"\n" for line in lines)).hexdigest()

    def tls_context(self) -> ssl.SSLContext:
        """Returns a context that trusts the cluster's CA, and presents the user's certificate if there is any."""
        context = ssl.create_default_context(cadata=_decode(self.cluster.get("certificate-authority-data")))
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # As Go, and so every Kubernetes client, verifies.
        if all(parts := [_decode(self.user.get(f"client-{part}-data")) for part in ("certificate", "key")]):
            with tempfile.NamedTemporaryFile("w", encoding="utf-8") as identity:  # Python takes a key only from a file.
                print(*parts, sep="\n", file=identity, flush=True)
                context.load_cert_chain(identity.name)
        return context

    def __str__(self) -> str:
        """Returns YAML in which cluster, user and context share the name, so that kubeconfigs can be merged."""
        context = {"cluster": self.name, "user": self.name} | ({"namespace": self.namespace} if self.namespace else {})
        return to_yaml(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": self.name, "cluster": dict(self.cluster)}],
                "users": [{"name": self.name, "user": dict(self.user)}],
                "contexts": [{"name": self.name, "context": context}],
                "current-context": self.name,
            },
            sort_keys=False,
        )


def certificate_user(certificate: str, key: str) -> dict[str, str]:
    return {"client-certificate-data": _encode(certificate), "client-key-data": _encode(key)}


def _encode(pem: str) -> str:
    return base64.b64encode(pem.encode()).decode()


def _decode(data: str | None) -> str | None:
    return base64.b64decode(data).decode() if data else None


def _document(given: object) -> Any:
    if isinstance(given, str) and given.lstrip("\ufeff \r\n").startswith("{"):
        given = given.replace("\t", " ")  # JSON may be indented with tabs, which YAML forbids.
    document = yaml.safe_load(given) if isinstance(given, str | bytes) else given
    if isinstance(document, str):  # AKS exports its kubeconfigs in base64.
        with contextlib.suppress(ValueError, yaml.reader.ReaderError):
            return yaml.safe_load(base64.b64decode("".join(document.split()), validate=True))
    return document
