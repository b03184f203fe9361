"""Settings that every tool hands to k3s as they are: its registries, and its bucket for snapshots."""

import re
import shlex
from collections.abc import Mapping

import yaml

from ..telling import Paragraph
from ..yaml_file import documents_in
from .conversion import Conversion
from .old_config import Part

BUCKET_KEYS = ("endpoint", "bucket", "region", "folder")
BUCKET_IS_LEFT_OUT = "A bucket cannot be set without its secret keys, so snapshots stay on the nodes until you set it."


def carry_registries(part: Part, key: str, new: Conversion) -> None:
    """Carries over the text of a registries.yaml, without its logins."""
    origin = part.path(key)
    try:
        [config] = documents_in(part.text(key)) or [{}]
        mirrors = {name: dict(each or {}) for name, each in (config.pop("mirrors", None) or {}).items()}
        logins = {name: dict(each or {}) for name, each in (config.pop("configs", None) or {}).items()}
    except (yaml.YAMLError, AttributeError, TypeError, ValueError):
        part.leave_out(key, "It could not be read as k3s's registries.yaml. Write it under registries.")
        return
    for name, each in mirrors.items():
        new.put(["registries", "mirrors", name], each, f"{origin}.mirrors.{name}")
    for name, each in logins.items():
        if tls := each.pop("tls", None):
            new.put(["registries", "configs", name, "tls"], tls, f"{origin}.configs.{name}.tls")
        if each:
            reason = "It is a secret. Set it under registries.configs with `pulumi config set --secret --path`."
            part.tell(f"{origin}.configs.{name}.auth", reason)
    if config:
        part.tell(origin, "Only its mirrors and configs were read.")


def how_to_set_the_bucket(bucket: Mapping[str, str]) -> Paragraph:
    commands = [_set_in_bucket(key, value) for key, value in bucket.items() if value or key in ("endpoint", "bucket")]
    commands += [_set_in_bucket(key, "", "--secret") for key in ("accessKey", "secretKey")]
    return Paragraph("To set the bucket, run these after `pulumi stack init prod`:", commands=commands)


def _set_in_bucket(key: str, value: str, *flags: str) -> str:
    """Returns a `config set`. Pulumi asks for a value that was in the environment, or that holds a login."""
    words = ["pulumi", "config", "set", "--stack", "prod", *flags, "--path", f"backups.s3.{key}"]
    return shlex.join([*words, value] if re.fullmatch(r"\w[-\w.:/]*", value) else words)
