"""SSH keys, as people give them. No message shows a value."""

import re

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from ..section import FileReader


def public_key_or_path(value: str, read_file: FileReader | None) -> str:
    if read_file and re.fullmatch(r"[~./].*|\S+\.pub", value):
        try:
            value = read_file(value).strip()
        except (OSError, RuntimeError):
            raise ValueError(f"there is no file {value} to read. Correct the path, or give the key itself.") from None
        except UnicodeError:
            raise ValueError(f"{value} is not in UTF-8. Save it so, or give the key itself.") from None
    return public_key(value)


def public_key(value: str) -> str:
    if "PRIVATE KEY" in value:
        raise ValueError("is a private key. Give the content of its .pub file instead.")
    if value.startswith("PuTTY-User-Key-File"):
        raise ValueError("is a private key of PuTTY's. Give the public key that `puttygen -L FILE` prints.")
    if "BEGIN SSH2 PUBLIC KEY" in value:
        raise ValueError("is in the format that PuTTY saves. Give the line that `ssh-keygen -i -f FILE` prints.")
    if len(value.splitlines()) > 1:
        raise ValueError("has several lines. Give each key on one line, as a list item of its own.")
    try:
        load_ssh_public_key(value.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("is not an SSH public key. Give the content of a .pub file: ssh-ed25519 AAAA...") from None
    return value


def host_key(value: str) -> str:
    """Reads a host key. It also takes a line of ssh-keyscan, which starts with the host."""
    found = re.search(r"(?<!\S)(ssh|ecdsa)-\S+ AAAA\S+", value)
    key = found[0] if found and len(value.splitlines()) == 1 else value
    if key.startswith("ssh-rsa"):
        raise ValueError("is an RSA key, which Pulumi cannot verify with a current sshd. Give the Ed25519 host key.")
    return public_key(key)


def private_key(value: str) -> str:
    if "PRIVATE KEY-----" not in value:
        raise ValueError("is not a private key. Give the content of the key's file, and not its path or .pub file.")
    return "".join(f"{line.strip()}\n" for line in value.splitlines())
