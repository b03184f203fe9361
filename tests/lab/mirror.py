"""What a user with a mirror would have: k3s releases and a chart repository, and the settings that name them."""

import hashlib
import io
import json
import shutil
import subprocess
import time
import zipfile
from functools import cache
from pathlib import Path

from flask import Blueprint, abort, request, send_from_directory

from .places import LAB, REGISTRY, SITE, STATE

ADDONS = ("ccm", "csi", "traefik", "cert_manager", "kured", "autoscaler", "cilium")
SETTINGS = {
    "k3s_download_url": f"{SITE}/k3s",
    "addons": {name: {"repository": f"{SITE}/charts"} for name in ADDONS},
    "registries": {"mirrors": {"docker.io": {"endpoint": f"http://{REGISTRY}"}}},
}
# An earlier release would refuse these, so they are not among the settings of every stack.
DNS_WEBHOOK, VELERO, MONITORING = (
    {name: {"repository": f"{SITE}/charts"}} for name in ("dns_webhook", "velero", "monitoring")
)
GATEWAY_API = {"traefik": {"gateway_download_url": f"{SITE}/gateway-api"}}
VERSIONS = ["v1.34.3+k3s1", "v1.35.0+k3s1", "v1.36.2+k3s1", "v1.36.4+k3s1", "v1.36.6+k3s1", "v1.36.7+k3s1"]
VERSIONS += ["v1.35.4+k3s1", "v1.37.1+k3s1", "v1.37.2+k3s1"]
STABLE = "v1.36.7+k3s1"
BINARIES = {"k3s": "amd64", "k3s-arm64": "arm64"}


LAUNCHER = """#!/bin/sh
export KUBECONFIG=${KUBECONFIG:-/etc/rancher/k3s/k3s.yaml}
case ${0##*/}:$1 in
  kubectl:*) GOMAXPROCS=1 GOGC=800 exec /opt/lab/bin/kubectl "$@" ;;
  *:kubectl) shift && GOMAXPROCS=1 GOGC=800 exec /opt/lab/bin/kubectl "$@" ;;
esac
exec /usr/bin/python3 -IB "$0" "$@"
"""


@cache
def binary(version, arch):
    """The stand-in k3s, as a zip application behind a shell script, which spares kubectl the start of Python."""
    content = io.BytesIO(LAUNCHER.encode())
    with zipfile.ZipFile(content, "a") as app:
        app.writestr("__main__.py", f"from k3s.main import main\nmain({version!r}, {arch!r})\n")
        for path in sorted((LAB / "k3s").glob("*.py")):
            app.writestr(f"k3s/{path.name}", path.read_text())
    return content.getvalue()


def checksums(version, arch):
    name = next(name for name in BINARIES if BINARIES[name] == arch)
    assets = {f"k3s-airgap-images-{arch}.tar": b"images", name: binary(version, arch), f"{name}.sig": b"signature"}
    return "".join(f"{hashlib.sha256(content).hexdigest()}  {asset}\n" for asset, content in assets.items())


def package_charts(tools):
    target, stand_ins = STATE / "charts", shutil.copytree(LAB / "charts", STATE / "chart-sources")
    (stand_ins / "velero/crds").mkdir()
    print_crds = [Path(tools["velero"], "velero"), "install", "--crds-only", "--dry-run", "--output=json"]
    for crd in json.loads(subprocess.check_output(print_crds))["items"]:
        (stand_ins / f"velero/crds/{crd['metadata']['name']}.yaml").write_text(json.dumps(crd))
    for source in filter(None, [stand_ins, tools["charts"]]):  # A real chart takes the place of its stand-in.
        charts = [path.parent for path in Path(source).glob("*/Chart.yaml")]
        subprocess.run(["helm", "package", "--destination", target, *charts], check=True)
    subprocess.run(["helm", "repo", "index", target], check=True)


def routes(cloud, tools):
    mirror = Blueprint("mirror", __name__)

    @mirror.get("/charts/<name>")
    def chart(name):
        return send_from_directory(STATE / "charts", name)

    @mirror.get("/gateway-api/v1.5.1/config/crd/standard/<name>")
    def gateway_crd(name):
        return send_from_directory(tools["gateway_api"] or abort(404), name)

    @mirror.get("/v1-release/channels")
    def channels():
        """As rancher/channelserver lists them. A channel that matches no release has no `latest`."""
        newest = {version.rpartition(".")[0]: {"latest": version} for version in sorted(VERSIONS)}
        named = {"stable": {"latest": STABLE}, "testing": {"latest": "v1.18.2-rc3+k3s1"}, "v1.17-testing": {}}
        data = [{"id": name, "type": "channel", "name": name, **each} for name, each in (named | newest).items()]
        return {"type": "collection", "resourceType": "channels", "data": data}

    @mirror.get("/k3s/<version>/<asset>")
    def release(version, asset):
        server = cloud.name_at(request.remote_addr)
        if version not in VERSIONS:
            abort(404)
        if asset in BINARIES:
            if cloud.faults.strikes("download-fails", server):
                abort(503)
            time.sleep(cloud.delays.get("download", 0))
            return binary(version, BINARIES[asset]) + b"!" * cloud.faults.strikes("download-corrupt", server)
        for arch in BINARIES.values():
            if asset == f"sha256sum-{arch}.txt":
                return checksums(version, arch)
        return abort(404)

    return mirror
