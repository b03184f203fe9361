"""Keys, made in Python so that they are known before any server exists."""

import hmac

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
    load_pem_private_key,
    load_ssh_private_key,
)


def derive(secret: str, purpose: str) -> str:
    """Returns a second secret, in hex, from which the first cannot be recovered."""
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


def new_ssh_key() -> str:
    key = ed25519.Ed25519PrivateKey.generate()
    return key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode()


def ssh_public_key(private_key: str) -> str:
    key = load_ssh_private_key(private_key.encode(), None)
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def derive_host_key(seed: str, node: str) -> tuple[str, str]:
    """Returns a node's ECDSA host key, private and public: always the same for one seed and node."""
    scalar = int(derive(seed, node), 16) >> 1  # 255 bits are always below the curve's order.
    key = ec.derive_private_key(scalar, ec.SECP256R1())
    return _pem(key), key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def new_client_key() -> str:
    return _pem(ec.generate_private_key(ec.SECP256R1()))


def signing_request(client_key: str, *, user: str, group: str) -> str:
    key = load_pem_private_key(client_key.encode(), None)
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    subject = x509.Name(
        [x509.NameAttribute(x509.OID_ORGANIZATION_NAME, group), x509.NameAttribute(x509.OID_COMMON_NAME, user)]
    )
    request = x509.CertificateSigningRequestBuilder().subject_name(subject).sign(key, hashes.SHA256())
    return request.public_bytes(Encoding.PEM).decode()


def _pem(key: ec.EllipticCurvePrivateKey) -> str:
    return key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
