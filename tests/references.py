"""Other people's data files that we test against: from the reference folder, else downloaded."""

import io
import json
import os
import tarfile
from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests
import yaml

from .lab.places import CACHE, CHECKOUT

FOLDER = Path(os.environ.get("KUBE_HETZNER_REFERENCES", CHECKOUT.parent / "shared"))
OPENAPI_URL = "https://raw.githubusercontent.com/MaximilianKoestler/hcloud-openapi/main/openapi/hcloud.json"
GATEWAY_API_URL = "https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/v1.5.1/config/crd/standard"


# The reference folder has no copy of these, so they are checked wherever they can be downloaded.
DOWNLOADED_ONLY = ("kured", "cert-manager-webhook-hetzner")


def _download(url, *, is_required=True):
    try:
        reply = requests.get(url, timeout=10)
        reply.raise_for_status()
    except OSError:
        message = f"{FOLDER} does not have it, and {url} is out of reach"
        (pytest.fail if is_required and os.environ.get("KUBE_HETZNER_REQUIRE_REFERENCES") else pytest.skip)(message)
    return reply.content


def _find(name, fetch):
    """`fetch` gives the files of the folder, by name."""
    for root in (FOLDER, CACHE / "references"):
        if (root / name).exists():
            return root / name
    files = fetch()
    (root / name).mkdir(parents=True)
    for file, content in files.items():
        (root / name / file).write_bytes(content)
    return root / name


def chart(upstream):
    """The chart's default values, and its schema if it has one."""

    def fetch():
        if upstream.repository.startswith("oci://"):
            pytest.skip(f"{FOLDER} does not have {upstream.chart}, which only an OCI client can download")
        is_required = upstream.chart not in DOWNLOADED_ONLY
        index = yaml.load(_download(f"{upstream.repository}/index.yaml", is_required=is_required), yaml.CSafeLoader)
        entry = next(each for each in index["entries"][upstream.chart] if each["version"] == upstream.version)
        with tarfile.open(fileobj=io.BytesIO(_download(urljoin(f"{upstream.repository}/", entry["urls"][0])))) as tar:
            names = (f"{upstream.chart}/{file}" for file in ("values.yaml", "values.schema.json"))
            return {Path(name).name: tar.extractfile(name).read() for name in names if name in tar.getnames()}

    # A patch release keeps its chart's keys, so any of the same minor version in the reference folder will do.
    alike = sorted(FOLDER.glob(f"charts/{upstream.chart}-{upstream.version.rpartition('.')[0]}.*"))
    folder = alike[-1] if alike else _find(f"charts/{upstream.chart}-{upstream.version}", fetch)
    schema = folder / "values.schema.json"
    return yaml.safe_load((folder / "values.yaml").read_bytes()), schema.exists() and json.loads(schema.read_bytes())


def gateway_api():
    """The folder with the standard CRDs of the Gateway API."""
    kinds = "backendtlspolicies gatewayclasses gateways grpcroutes httproutes listenersets referencegrants tlsroutes"
    files = [f"gateway.networking.k8s.io_{kind}.yaml" for kind in kinds.split()]
    return _find("gateway-api-1.5.1", lambda: {file: _download(f"{GATEWAY_API_URL}/{file}") for file in files})


def public_configurations():
    """Settings restated from public configurations of similar tools. The first two lines give the outcome."""
    return sorted(FOLDER.glob("inputs/*.yaml"))


def hetzner_api():
    return json.loads(
        (_find("hetzner-api", lambda: {"hcloud.json": _download(OPENAPI_URL)}) / "hcloud.json").read_bytes()
    )
