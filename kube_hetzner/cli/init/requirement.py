"""The line of requirements.txt that installs this library.

The library is not on PyPI, so its bare name would install whatever a stranger has published there. The line names the
source that the installer recorded for this installation (PEP 610).
"""

import json
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

import click

PACKAGE = "kube-hetzner"
_EXAMPLE = "git+https://HOST/kube-hetzner.git@COMMIT"


class Requirement(NamedTuple):
    line: str
    warning: str | None


def requirement_of(source: str | None) -> Requirement:
    """Returns how a new project installs this library. `source` is the flag's value: a URL for pip, or a path."""
    url = _given(source) if source else _recorded_url()
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    # With SSH, the user's name is no secret. With HTTPS, a token may stand in its place, or in the query.
    user = f"{login.partition(':')[0]}@" if login and parts.scheme.endswith("ssh") else ""
    clean = f"{parts.scheme}://{user}{host}{parts.path}" + (f"#{parts.fragment}" if parts.fragment else "")
    line = f"{PACKAGE} @ {clean}"
    if parts.scheme.endswith("file"):
        path = url2pathname(parts.path.rpartition("@")[0] if "+" in parts.scheme and "@" in parts.path else parts.path)
        where = "CI and your colleagues do not have" if Path(path).exists() else "is no longer there"
        warning = f"requirements.txt installs {PACKAGE} from {path}, which {where}. Put a URL in its place: {_EXAMPLE}"
        return Requirement(line, warning)
    if parts.query or parts.netloc != user + host:
        warning = "The address in requirements.txt was written without its login or query, which may be secret."
        return Requirement(line, f"{warning} Give pip the login through ~/.netrc or git's credential helper.")
    return Requirement(line, None)


def _given(source: str) -> str:
    if "://" in source and not any(character.isspace() for character in source):
        return source
    if not Path(source).exists():
        raise click.ClickException(f"--source is neither a file or folder, nor a URL such as {_EXAMPLE}.")
    return Path(source).resolve().as_uri()


def _recorded_url() -> str:
    records = (found.read_text("direct_url.json") for found in metadata.distributions(name=PACKAGE))
    if not (record := next(records, None)):
        raise click.ClickException(
            f"This installation does not record where it came from, and {PACKAGE} is not on PyPI. Give its wheel, its "
            f"folder or a URL, as in --source {_EXAMPLE}"
        )
    origin = json.loads(record)
    url, fragments = str(origin["url"]), []
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    # A wheel on this machine may well be built again, so only a download is held to its checksum.
    if (checksum := origin.get("archive_info", {}).get("hashes", {}).get("sha256")) and not url.startswith("file:"):
        fragments.append(f"sha256={checksum}")
    if "subdirectory" in origin:
        fragments.append(f"subdirectory={origin['subdirectory']}")
    return f"{url}#{'&'.join(fragments)}" if fragments else url
