"""The logins and certificates for image registries."""

from collections.abc import Iterator, Sequence

from ...errors import Problem
from ..model import K3sSettings, RegistryAuth, RegistryTls
from ..pools import Pool


def credentials(settings: K3sSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    for name, registry in settings.registries.configs.items():
        if registry.auth:
            yield from _check_login(registry.auth, f"registries.configs.{name}.auth")
        if registry.tls:
            yield from _check_client_certificate(registry.tls, f"registries.configs.{name}.tls")


def _check_login(login: RegistryAuth, path: str) -> Iterator[Problem]:
    """Checks a login. containerd reads a password only beside a user name, and `auth` only without a user name."""
    has_name, has_password = login.username is not None, login.password not in (None, "")
    if login.auth is not None and (has_name or has_password):
        yield Problem(f"{path}.auth", "takes the place of username and password. Keep either it or those two.")
    elif has_name and not has_password:
        yield Problem(f"{path}.password", "is required beside username. Set it with `pulumi config set --secret`.")
    elif has_password and not has_name:
        yield Problem(f"{path}.username", "is required beside password. For a token, the registry's manual names one.")


def _check_client_certificate(tls: RegistryTls, path: str) -> Iterator[Problem]:
    if bool(tls.cert_file) != bool(tls.key_file):
        given, missing = ("cert_file", "key_file") if tls.cert_file else ("key_file", "cert_file")
        message = f"is required beside {given}, as a client certificate needs both. Set it. A CA belongs in ca_file."
        yield Problem(f"{path}.{missing}", message)
