"""The kinds of value that settings hold."""

import base64
import contextlib
import ipaddress
import re
import zoneinfo
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pulumi import Output
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from ...common.volume_backups import VOLUMES_FOLDER
from ..section import readers_of
from . import ssh_keys
from .commands import command
from .documents import embeds_a_secret
from .reading import (
    DNS_LABEL,
    DNS_NAME,
    as_list,
    check_when_known,
    deferrable,
    exact,
    holds_a_secret,
    matching,
    plain,
    refuse_if_secret,
    text,
)
from .schedule import schedule, velero_schedule

T = TypeVar("T")

NETWORK_ZONES = {
    "fsn1": "eu-central",
    "nbg1": "eu-central",
    "hel1": "eu-central",
    "ash": "us-east",
    "hil": "us-west",
    "sin": "ap-southeast",
}

_location = matching("|".join(NETWORK_ZONES), f"a Hetzner location. Use one of {', '.join(NETWORK_ZONES)}")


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


def _secret_url(value: str) -> str:
    """Reads a URL whose path is a password. It stays as it is, and no message quotes it."""
    with contextlib.suppress(ValueError):
        parts, is_printable = urlsplit(value), re.fullmatch(r"[!-~]{1,2000}", value)
        if is_printable and parts.scheme in ("https", "http") and parts.hostname and parts.port != 0:
            return value
    raise ValueError(
        "must be a URL that starts with https:// or http://, of up to 2,000 ASCII characters with no space."
    )


def _range(value: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    try:
        interface = ipaddress.ip_interface(value)
    except ValueError:
        raise ValueError(f"{value!r} is not an address range. Write it like 10.0.0.0/16.") from None
    if interface.ip != interface.network.network_address:
        raise ValueError(f"{value!r} is ambiguous. Write {interface.network} for the range, or {interface.ip} alone.")
    return interface.network


def _ipv4_addresses(value: str) -> str:
    if not isinstance(network := _range(value), ipaddress.IPv4Network):
        raise ValueError(f"{value!r} is IPv6, which pods do not have. Write an IPv4 address or range.")
    return str(network)


def _ipv4_range(value: str) -> ipaddress.IPv4Network:
    network = _range(value)
    if not isinstance(network, ipaddress.IPv4Network) or network.prefixlen > 24:
        raise ValueError(f"{value!r} must be an IPv4 range of /24 or larger, such as 10.0.0.0/16.")
    return network


def _sources(sources: list[T]) -> list[T]:
    if not sources:
        raise ValueError("is empty, which would let nobody in. List the addresses, or 0.0.0.0/0 for everyone.")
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


def _not_a_switch(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"must be a whole number, not {text(value)}.")
    return refuse_if_secret(value)


def _ipv4(value: str) -> str:
    try:
        return str(ipaddress.IPv4Address(value))
    except ValueError:
        raise ValueError(f"{value!r} is not an IPv4 address, such as 10.0.0.2.") from None


def seconds_in(value: str) -> int:
    parts = re.fullmatch(r"(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?", value.replace(" ", "").lower())
    seconds = (
        sum(int(number or 0) * unit for number, unit in zip(parts.groups(), (3600, 60, 1), strict=True)) if parts else 0
    )
    if not seconds:
        raise ValueError(f"{value!r} is not a duration. Write it with units, like 90s, 5m or 1h30m.")
    return seconds


def _endpoint(value: str) -> str:
    if not re.fullmatch(rf"(https?://)?{DNS_NAME}(:\d{{1,5}})?/?", value.lower()):
        raise ValueError("is not an S3 endpoint. Write it like fsn1.your-objectstorage.com, with no bucket or path.")
    return value.lower().removeprefix("https://").rstrip("/")


def _k3s_token(value: str) -> str:
    """Reads a token. It also takes the long form, which is in a control plane's token file."""
    if not (found := re.fullmatch(r"(?:K10[0-9a-f]{64}::server:)?([0-9a-f]{64})", value)):
        raise ValueError("is not a token of ours. Give the output k3s_token of the stack that made the snapshot.")
    return found[1]


def _one_word(value: str) -> str:
    if not re.fullmatch(r"\S+", value):
        raise ValueError("is empty, or has a space in it. Copy it again.")
    return value


def _basic_auth(value: str) -> str:
    with contextlib.suppress(ValueError):
        if b":" in base64.b64decode(value, validate=True):
            return value
    raise ValueError("must be username:password in base64. For a token, set username, and give the token as password.")


def _port_range(value: str) -> str:
    ends = re.fullmatch(r"(\d{1,5})(?: *- *(\d{1,5}))?", value, re.ASCII)
    if not (ends and 1 <= int(ends[1]) <= int(ends[2] or ends[1]) <= 65535):
        raise ValueError(f"{value!r} is not a port or a range of them. Write it like 5432 or 8000-8100.")
    return "-".join(str(int(end)) for end in ends.groups() if end)


def _quoted(example: str, *, of: Callable[[str], str]) -> PlainValidator:
    """Asks for quotes around what YAML would read as a number in base 8 or 60."""

    def check(value: object) -> str:
        if isinstance(value, int):
            raise ValueError(f'was read as the number {value}. Put it in quotes, like "{example}".')
        return of(text(refuse_if_secret(value)))

    return PlainValidator(check)


def _weekday(value: str) -> str:
    days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
    found = [day[:2] for day in days if len(value) > 1 and day.startswith(value.lower())]
    if not found:
        raise ValueError(f"{value!r} is not a day of the week. Write it like sat, one to a list item.")
    return found[0]


def _time_zone(value: str) -> str:
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if value.lower() not in zones:
        raise ValueError(f"{value!r} is not a time zone. Write it like Europe/Berlin or UTC.")
    return zones[value.lower()]


def _between(least: int, most: int, what: str) -> AfterValidator:
    def check(value: int) -> int:
        if not least <= value <= most:
            raise ValueError(f"is {value}, but {what} is from {least} to {most}. Correct it.")
        return value

    return AfterValidator(check)


def _class_name(value: str) -> str:
    """Reads a class's name. The CSI driver's chart writes it without quotes, so YAML must read it as text."""
    pattern = rf"(?=[a-z].{{0,62}}$)(?!(y|n|yes|no|on|off|true|false|null)$){DNS_NAME}"
    expected = "a usable name. Use lower-case letters, digits and inner hyphens, from a letter on, as in fast-2"
    return matching(pattern, expected, lower=False)(value)


def _volume_passphrase(value: str) -> str:
    """Reads a volume passphrase, of which cryptsetup takes only the first line."""
    passphrase = value.removeprefix("\ufeff").rstrip("\r\n")
    if not passphrase.strip():
        raise ValueError("is empty, and the driver would write plain volumes. Give one, or remove it for a random one.")
    if not re.fullmatch(r"[^\r\n]{1,512}", passphrase):
        raise ValueError("must be one line of up to 512 characters. Give it again.")
    return passphrase


def _backup_password(value: str) -> str:
    password = value.removeprefix("\ufeff").strip()  # Velero drops the space around it too.
    if not re.fullmatch(r"[^\x00-\x1f]{16,512}", password):
        raise ValueError("must be one line of 16 to 512 characters. Give it again, or remove it for a random one.")
    return password


def _backup_folder(value: str) -> str:
    expected = "a folder of volume backups. Give the output volume_backup_folder, such as volumes/prod-1a2b3c4d"
    name = matching(rf"/?({VOLUMES_FOLDER}/)?{DNS_NAME}/?", expected)(value).strip("/").rpartition("/")[2]
    return f"{VOLUMES_FOLDER}/{name}"


def _public_key(value: object, info: ValidationInfo) -> str | Output[str]:
    read_file = readers_of(info).key_file
    return check_when_known(value, info, lambda known: ssh_keys.public_key_or_path(known, read_file))


def _floating_ip(value: object, info: ValidationInfo) -> bool | str | Output[str]:
    def address(known: str) -> str:
        try:
            return _ipv4(known)
        except ValueError:
            raise ValueError(f"{known!r} is not true, false or the IPv4 address of a Floating IP of yours.") from None

    if isinstance(value, Output):
        return check_when_known(value, info, address)
    typed = text(refuse_if_secret(value))
    with contextlib.suppress(ValidationError):
        return TypeAdapter(bool).validate_python(typed)
    return address(typed)


def _dns_name(pattern: str, example: str) -> PlainValidator:
    expected = f"a DNS name. Write it in full, like {example}, with no scheme, and an international name in Punycode"
    return plain(lambda value: matching(rf"(?=.{{1,253}}$){pattern}", expected)(value.removesuffix(".")))


def _recased(case: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: case(text(refuse_if_secret(value))) if isinstance(value, str) else value)


def _or_output(value: object, validate: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(value, Output):
        return value
    return Output.secret(validate(value)) if holds_a_secret(value) or embeds_a_secret(value) else validate(value)


any_case, capitalized = _recased(str.lower), _recased(str.capitalize)
Many = Annotated[list[T], BeforeValidator(as_list)]
Switch = Annotated[bool, any_case]
Count = Annotated[int, Field(ge=0, lt=10**15), BeforeValidator(_not_a_switch)]
Values = Annotated[dict[str, Any], WrapValidator(_or_output)]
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
DownloadUrl = Annotated[str | Output[str], deferrable(_url("https", "http"))]
SecretUrl = Annotated[str | Output[str], deferrable(_secret_url)]
RepositoryUrl = Annotated[str | Output[str], deferrable(_url("https", "http", "oci"))]
ChartName = Annotated[str | Output[str], deferrable(str)]
Ipv4Range = Annotated[ipaddress.IPv4Network, plain(_ipv4_range)]
Ipv4Addresses = Annotated[str, plain(_ipv4_addresses)]
Source = Annotated[str | Output[str], deferrable(lambda value: str(_range(value)))]
Sources = Annotated[Many[Source], AfterValidator(_sources)]
Domain = Annotated[str, plain(matching(DNS_NAME, "a DNS name, such as cluster.local"))]
Name = Annotated[
    str, plain(matching(DNS_LABEL, "a usable name. Use lower-case letters, digits and inner hyphens", lower=False))
]
Zone = Annotated[str, _dns_name(rf"{DNS_LABEL}\.{DNS_NAME}", "example.com")]
RecordName = Annotated[str, _dns_name(rf"(\*\.)?{DNS_NAME}", "www.example.com or *.example.com")]
FloatingIp = Annotated[bool | str | Output[str], PlainValidator(_floating_ip)]
Host = Annotated[str | Output[str], deferrable(host)]
Token = Annotated[str | Output[str], deferrable(token)]
PublicKey = Annotated[str | Output[str], PlainValidator(_public_key)]
HostKey = Annotated[str | Output[str], deferrable(ssh_keys.host_key)]
PrivateKey = Annotated[str | Output[str], deferrable(ssh_keys.private_key)]
Verbatim = Annotated[str | Output[str], deferrable(str, exact)]
Password = Annotated[str | Output[str], deferrable(lambda value: value.rstrip("\r\n"), exact)]
Command = Annotated[str | Output[str], deferrable(command)]
Ipv4 = Annotated[str | Output[str], deferrable(_ipv4)]
PlainIpv4 = Annotated[str, plain(_ipv4)]
Vlan = Annotated[Count, _between(4000, 4091, "the VLAN id of a vSwitch")]
Mtu = Annotated[Count, _between(1360, 1450, "the MTU of a private network")]
NetworkId = Annotated[str | Output[str], deferrable(matching(r"\d+", "the id of a Hetzner network"))]
BalancerId = Annotated[str | Output[str], deferrable(matching(r"[1-9][0-9]{0,14}", "the id of a load balancer"))]
Cron = Annotated[str, plain(schedule)]
VeleroCron = Annotated[str, plain(velero_schedule)]
S3Endpoint = Annotated[str | Output[str], deferrable(_endpoint)]
Word = Annotated[str | Output[str], deferrable(_one_word)]
BasicAuth = Annotated[str | Output[str], deferrable(_basic_auth)]
K3sToken = Annotated[str | Output[str], deferrable(_k3s_token)]
Snapshot = Annotated[
    str, plain(matching(r"\w[-+.\w]*", "a snapshot's name. Give the file's name, without its folder", lower=False))
]
LocalPath = Annotated[str, plain(matching(r"[^\x00-\x1f]+", "the path of a file", lower=False))]
Seconds = Annotated[int, plain(seconds_in)]
Positive = Annotated[Count, Field(ge=1)]
Port = Annotated[Count, Field(ge=1, le=65535)]
User = Annotated[str, plain(matching(r"\w[-.\w]*", "a user's name", lower=False))]
NodeName = Annotated[
    str,
    plain(
        matching(rf"(?=.{{1,63}}$){DNS_NAME}", "a node's name. Use a host name in lower case, of up to 63", lower=False)
    ),
]
PortRange = Annotated[str, plain(_port_range)]
PortName = Annotated[
    str, plain(matching(r"(?=.{1,15}$)[a-z](-?[a-z0-9])*", "a port's name. Use up to 15 letters, digits and hyphens"))
]
Description = Annotated[str, plain(matching(r".{0,255}", "one line of up to 255 characters", lower=False))]
FilePath = Annotated[str, plain(matching(r"(/[^/\x00-\x1f]+)+", "the absolute path of a file", lower=False))]
FileMode = Annotated[str, _quoted("0644", of=matching(r"[0-7]{3,4}", "a file mode, such as 0644"))]
Package = Annotated[str, plain(matching(r"[a-z0-9][-+.a-z0-9]+(=[-+.:~a-z0-9]+)?", "the name of one package"))]
RegistryName = Annotated[
    str, plain(matching(rf"\*|{DNS_NAME}(:\d+)?", "a registry's name. Write it like docker.io, with no scheme"))
]
Email = Annotated[str, plain(matching(r"[^\s@]+@[^\s@]+\.[^\s@]+", "an e-mail address", lower=False))]
Weekday = Annotated[str, plain(_weekday)]
TimeOfDay = Annotated[str, _quoted("02:00", of=matching(r"([01]?\d|2[0-3]):[0-5]\d", "a time of day, such as 02:00"))]
TimeZone = Annotated[str, plain(_time_zone)]
ReleaseName = Annotated[
    str,
    plain(
        matching(
            rf"(?=.{{1,53}}$){DNS_LABEL}",
            "a release's name. Use up to 53 lower-case letters, digits and hyphens",
            lower=False,
        )
    ),
]
ReclaimPolicy = Annotated[Literal["Delete", "Retain"], capitalized]
ClassName = Annotated[str, plain(_class_name)]
VolumePassphrase = Annotated[str | Output[str], deferrable(_volume_passphrase, exact)]
BackupPassword = Annotated[str | Output[str], deferrable(_backup_password, exact)]
BackupFolder = Annotated[str | Output[str], deferrable(_backup_folder)]
Days = Annotated[Count, _between(1, 3650, "the number of days")]
ClaimPattern = Annotated[
    str, plain(matching(r"[-a-z0-9*]+/[-.a-z0-9*]+", "a claim. Write it like shop/cache, or shop/cache-* for several"))
]
RemovedName = Annotated[
    str,
    plain(matching(r"\w[-.\w]*", "the name of a flag, a feature gate or an API, as the refusal has it", lower=False)),
]
