"""The kinds of value that settings hold. Each check returns the clean value, or raises with the fix."""

import ipaddress
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import load_ssh_public_key
from pulumi import Output
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

from ..errors import Problem, SettingsError

T = TypeVar("T")

NETWORK_ZONES = {
    "fsn1": "eu-central",
    "nbg1": "eu-central",
    "hel1": "eu-central",
    "ash": "us-east",
    "hil": "us-west",
    "sin": "ap-southeast",
}
DNS_LABEL = r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?"
DNS_NAME = rf"{DNS_LABEL}(\.{DNS_LABEL})*"


def text(value: object) -> str:
    """YAML reads `tier: 1` and `spot: true` as a number and a boolean, where the user meant text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        raise ValueError(f"was read as the number {value}, which may have lost digits. Put it in quotes.")
    if not isinstance(value, str | int):
        raise ValueError("must be text.")
    return str(value).strip()


def plain(check: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: check(text(value)))


def deferrable(check: Callable[[str], str]) -> PlainValidator:
    """Also takes a Pulumi output, and checks it once it is known."""

    def validate(value: object, info: ValidationInfo) -> str | Output[str]:
        def later(known: object) -> str:
            try:
                return check(text(known))
            except ValueError as error:
                raise SettingsError([Problem(setting, str(error))]) from None

        setting = str(info.field_name)
        return value.apply(later) if isinstance(value, Output) else check(text(value))

    return PlainValidator(validate)


def matching(pattern: str, expected: str, *, lower: bool = True) -> Callable[[str], str]:
    def check(value: str) -> str:
        clean = value.lower() if lower else value
        if not re.fullmatch(pattern, clean):
            raise ValueError(f"{value!r} is not {expected}.")
        return clean

    return check


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _location(value: str) -> str:
    return matching("|".join(NETWORK_ZONES), f"a Hetzner location. Use one of {', '.join(NETWORK_ZONES)}")(value)


def _k3s_version(value: str) -> str:
    exact = matching(r"v?1\.\d+\.\d+(-rc\d+)?\+k3s\d+", "an exact k3s version. Name a release, such as v1.36.4+k3s1")
    return "v" + exact(value).removeprefix("v")


def _url(*schemes: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        parts = urlsplit(value)
        if parts.scheme not in schemes or not parts.hostname or re.search(r"\s", value):
            raise ValueError(f"must be a URL that starts with {' or '.join(f'{s}://' for s in schemes)}.")
        return value.rstrip("/")

    return check


def _range(value: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        interface = ipaddress.ip_interface(value)
    except ValueError:
        raise ValueError(f"{value!r} is not an address range. Write it like 10.0.0.0/16.") from None
    if interface.ip != interface.network.network_address:
        raise ValueError(f"{value!r} is ambiguous. Write {interface.network} for the range, or {interface.ip} alone.")
    return interface.network


def _ipv4_range(value: str) -> ipaddress.IPv4Network:
    network = _range(value)
    if not isinstance(network, ipaddress.IPv4Network) or network.prefixlen > 24:
        raise ValueError(f"{value!r} must be an IPv4 range of /24 or larger, such as 10.0.0.0/16.")
    return network


def _sources(sources: list[str]) -> list[str]:
    if not sources:
        raise ValueError("is empty, which would lock Pulumi out. List your addresses, or 0.0.0.0/0 for everyone.")
    return list(dict.fromkeys(sources))


def host(value: str) -> str:
    try:
        return str(ipaddress.ip_address(value))
    except ValueError:
        expected = "a host name or address. Write it like k8s.example.com, with no scheme or port"
        return matching(DNS_NAME, expected)(value.removesuffix("."))


def token(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]{64}", value):
        raise ValueError(
            f"must be a Hetzner API token of 64 letters and digits, but has {len(value)} characters. "
            "Copy it again, or make a new one in the Hetzner Console under Security > API tokens."
        )
    return value


def public_key(value: str) -> str:
    if "PRIVATE KEY" in value:
        raise ValueError("is a private key. Give the content of its .pub file instead.")
    if len(value.splitlines()) > 1:
        raise ValueError("has several lines. Give each key on one line, as a list item of its own.")
    try:
        load_ssh_public_key(value.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise ValueError("is not an SSH public key. Give the content of a .pub file: ssh-ed25519 AAAA...") from None
    return value


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a whole number, not {text(value)}.")
    return value


Count = Annotated[int, Field(ge=0), BeforeValidator(_not_a_switch)]


def _host_key(value: str) -> str:
    """Also takes a line of ssh-keyscan, which starts with the host."""
    found = re.search(r"(?<!\S)(ssh|ecdsa)-\S+ AAAA\S+", value)
    key = found[0] if found and len(value.splitlines()) == 1 else value
    if key.startswith("ssh-rsa"):
        raise ValueError("is an RSA key, which Pulumi cannot verify with a current sshd. Give the Ed25519 host key.")
    return public_key(key)


def _private_key(value: str) -> str:
    if "PRIVATE KEY-----" not in value:
        raise ValueError("is not a private key. Give the content of the key's file, and not its path or .pub file.")
    return "".join(f"{line.strip()}\n" for line in value.splitlines())


def _ipv4(value: str) -> str:
    try:
        return str(ipaddress.IPv4Address(value))
    except ValueError:
        raise ValueError(f"{value!r} is not an IPv4 address, such as 10.0.0.2.") from None


def _seconds(value: str) -> int:
    parts = re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?", value.replace(" ", "").lower())
    seconds = (
        sum(int(number or 0) * unit for number, unit in zip(parts.groups(), (3600, 60, 1), strict=True)) if parts else 0
    )
    if not seconds:
        raise ValueError(f"{value!r} is not a duration. Write it with units, like 90s, 5m or 1h30m.")
    return seconds


def _cron(value: str) -> str:
    if not re.fullmatch(r"(?i)([-*?/,0-9a-z]+ +){4}[-*?/,0-9a-z]+|@(hourly|daily|weekly|monthly|every \w+)", value):
        raise ValueError(f"{value!r} is not a schedule. Write five cron fields, like 0 */12 * * *.")
    return " ".join(value.split())


def _endpoint(value: str) -> str:
    if not re.fullmatch(rf"(https?://)?{DNS_NAME}(:\d{{1,5}})?/?", value.lower()):
        raise ValueError("is not an S3 endpoint. Write it like fsn1.your-objectstorage.com, with no bucket or path.")
    return value.lower().removeprefix("https://").rstrip("/")


def _k3s_token(value: str) -> str:
    """Also takes the long form, which is in a control plane's token file."""
    if not (found := re.fullmatch(r"(?:K10[0-9a-f]{64}::server:)?([0-9a-f]{64})", value)):
        raise ValueError("is not a token of ours. Give the output k3s_token of the stack that made the snapshot.")
    return found[1]


def _one_word(value: str) -> str:
    if not re.fullmatch(r"\S+", value):
        raise ValueError("is empty, or has a space in it. Copy it again.")
    return value


def _verbatim(value: object) -> object:
    if not isinstance(value, str | Output):
        raise ValueError("must be text.")
    return value


Many = Annotated[list[T], BeforeValidator(as_list)]
Text = Annotated[str, plain(str)]
Location = Annotated[str, plain(_location)]
ServerType = Annotated[str, plain(matching(r"[a-z]+\d+[-a-z0-9]*", "the name of a server type, such as cx23"))]
BalancerType = Annotated[str, plain(matching(r"lb\d\d", "the name of a load balancer type, such as lb11"))]
Image = Annotated[
    str,
    plain(matching(r"ubuntu-\d\d\.04|debian-\d\d|\d+", "an Ubuntu or Debian image. Use ubuntu-24.04 or debian-13")),
]
K3sVersion = Annotated[str, plain(_k3s_version)]
ChartVersion = Annotated[
    str, plain(matching(r"v?\d+\.\d+\.\d+([-+][-+.\w]+)?", "an exact chart version, such as 1.2.3", lower=False))
]
DownloadUrl = Annotated[str, plain(_url("https", "http"))]
RepositoryUrl = Annotated[str, plain(_url("https", "http", "oci"))]
Ipv4Range = Annotated[ipaddress.IPv4Network, plain(_ipv4_range)]
Sources = Annotated[Many[Annotated[str, plain(lambda value: str(_range(value)))]], AfterValidator(_sources)]
Domain = Annotated[str, plain(matching(DNS_NAME, "a DNS name, such as cluster.local"))]
Name = Annotated[
    str, plain(matching(DNS_LABEL, "a usable name. Use lower-case letters, digits and inner hyphens", lower=False))
]
Host = Annotated[str | Output[str], deferrable(host)]
Token = Annotated[str | Output[str], deferrable(token)]
PublicKey = Annotated[str | Output[str], deferrable(public_key)]
HostKey = Annotated[str | Output[str], deferrable(_host_key)]
PrivateKey = Annotated[str | Output[str], deferrable(_private_key)]
Passphrase = Annotated[str | Output[str], PlainValidator(_verbatim)]
Ipv4 = Annotated[str | Output[str], deferrable(_ipv4)]
NetworkId = Annotated[str | Output[str], deferrable(matching(r"\d+", "the id of a Hetzner network"))]
Cron = Annotated[str, plain(_cron)]
S3Endpoint = Annotated[str | Output[str], deferrable(_endpoint)]
Word = Annotated[str | Output[str], deferrable(_one_word)]
K3sToken = Annotated[str | Output[str], deferrable(_k3s_token)]
Snapshot = Annotated[
    str, plain(matching(r"\w[-+.\w]*", "a snapshot's name. Give the file's name, without its folder", lower=False))
]
Seconds = Annotated[int, plain(_seconds)]
Positive = Annotated[Count, Field(ge=1)]
Port = Annotated[Count, Field(ge=1, le=65535)]
User = Annotated[str, plain(matching(r"\w[-.\w]*", "a user's name", lower=False))]
NodeName = Annotated[
    str,
    plain(
        matching(rf"(?=.{{1,63}}$){DNS_NAME}", "a node's name. Use a host name in lower case, of up to 63", lower=False)
    ),
]
