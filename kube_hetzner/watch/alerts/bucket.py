"""Lists the snapshots in the bucket, from a control plane. k3s only logs an upload that fails."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

from ...diagnosis.facts import BucketFault
from ...inspection.answers import Snapshot
from ...s3.errors import BucketError
from . import curl

MOST_PAGES = 20  # Each has a thousand objects.


def snapshots_in(bucket: Mapping[str, Any]) -> list[Snapshot] | BucketFault:
    """Returns the snapshots of every cluster that uses the folder. `bucket` has the fields of a `Bucket`."""
    folder = f"{bucket['folder']}/" if bucket["folder"] else ""
    found: list[Snapshot] = []
    query = {"delimiter": "/", "list-type": "2", "prefix": folder}
    try:
        for _ in range(MOST_PAGES):
            page = _get(bucket, query)
            found += [_snapshot(each, folder) for each in page.iterfind("{*}Contents")]
            if not (token := page.findtext("{*}NextContinuationToken")):
                return found
            query["continuation-token"] = token
    except BucketError as error:
        return BucketFault(error.message, error.has_bad_keys, error.is_missing)
    except (OSError, ValueError, ElementTree.ParseError) as error:
        return BucketFault(str(error))
    return BucketFault(f"its folder holds more than {len(found)} objects")


def _get(bucket: Mapping[str, Any], query: Mapping[str, str]) -> ElementTree.Element:
    scheme, _, host = bucket["endpoint"].rpartition("://")
    place = f"{bucket['name']}.{host}/" if bucket["lookup_type"] == "dns" else f"{host}/{bucket['name']}"
    # An older curl signs the query as it stands, and leaves the header for the body's hash to its caller.
    url = f"{scheme or 'https'}://{place}?{urlencode(sorted(query.items()), quote_via=quote)}"
    options = [
        ("aws-sigv4", f"aws:amz:{bucket['region']}:s3"),
        ("user", f"{bucket['access_key']}:{bucket['secret_key']}"),
        ("header", f"x-amz-content-sha256: {hashlib.sha256().hexdigest()}"),
        *([("header", f"x-amz-security-token: {bucket['session_token']}")] if bucket["session_token"] else []),
    ]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as authorities:
        print(bucket["authorities"], file=authorities, flush=True)
        options += [("cacert", authorities.name)] if bucket["authorities"] else []
        status, body = curl.request(url, options, verifies=bucket["verifies"])
    page = ElementTree.fromstring(body)
    if status != 200:
        code = page.findtext("{*}Code")
        raise BucketError(f"it answers {code or status}", code)
    return page


def _snapshot(entry: ElementTree.Element, folder: str) -> Snapshot:
    key, modified, size = (entry.findtext(f"{{*}}{name}", "") for name in ("Key", "LastModified", "Size"))
    return Snapshot(key[len(folder) :], datetime.strptime(f"{modified[:19]}Z", "%Y-%m-%dT%H:%M:%S%z"), int(size))
