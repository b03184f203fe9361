"""A real container registry, which holds the lab's images, behind a front that can refuse an address."""

import hashlib
import json
import platform
import subprocess
import threading

import requests
from flask import Flask, abort, redirect, request
from requests.adapters import HTTPAdapter, Retry
from werkzeug.serving import make_server

from . import images
from .places import OPERATOR, REGISTRY, STATE
from .world.shell import from_image

OCI = "application/vnd.oci.image"
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
BACK_END = f"{OPERATOR}:5001"
# These stand in for the images of the CSI driver's sidecars and of the autoscaler.
FROM_REGISTRY_K8S_IO = ("lab/idle/", "lab/hcloud-csi-")


def start(tools):
    """Returns a function that pushes the images of one name. Some are large, and most labs need few of them."""
    storage = {"filesystem": {"rootdirectory": str(STATE / "registry")}}
    config = {"version": "0.1", "log": {"level": "warn"}, "storage": storage, "http": {"addr": BACK_END}}
    (STATE / "registry.json").write_text(json.dumps(config))
    subprocess.Popen([*from_image(tools["image"], "usr/bin/docker-registry"), "serve", STATE / "registry.json"])
    base, waiting = images.base_layer(tools["image"]), images.catalogue(tools)
    locks = {reference: threading.Lock() for reference in waiting}

    def provide(name):
        for reference in (each for each in locks if each.startswith(f"{name}:")):
            with locks[reference]:
                if reference in waiting:
                    push(reference, waiting.pop(reference), base)

    return provide


def open_front(cloud, provide):
    """Like registry.k8s.io, the front redirects to where the images are, and answers 403 to some addresses."""
    front = Flask(__name__)

    @front.get("/v2/", defaults={"path": ""})
    @front.get("/v2/<path:path>")
    def pull(path):
        server = cloud.name_at(request.remote_addr)
        if path.startswith(FROM_REGISTRY_K8S_IO) and cloud.faults.strikes("registry-forbids", server):
            abort(403)
        provide(path.partition("/manifests/")[0])
        return redirect(f"http://{BACK_END}/v2/{path}", 307)

    host, port = REGISTRY.split(":")
    threading.Thread(target=make_server(host, int(port), front, threaded=True).serve_forever, daemon=True).start()


def push(reference, image, base):
    name, _, tag = reference.partition(":")
    url, session = f"http://{BACK_END}/v2/{name}", requests.Session()
    session.mount("http://", HTTPAdapter(max_retries=Retry(connect=8, backoff_factor=0.1)))  # It may be starting.

    def upload(kind, content):
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        place = session.post(f"{url}/blobs/uploads/").headers["Location"]
        session.put(place, params={"digest": digest}, data=content).raise_for_status()
        return {"mediaType": f"{OCI}.{kind}", "digest": digest, "size": len(content)}

    layers = [upload("layer.v1.tar", content) for content in (base, images.layer(image.files))]
    config = {
        "architecture": ARCHITECTURE,
        "os": "linux",
        "config": {"Entrypoint": image.entrypoint, "Env": [f"PATH={image.path}"], "User": image.user},
        "rootfs": {"type": "layers", "diff_ids": [each["digest"] for each in layers]},
    }
    manifest = {"schemaVersion": 2, "config": upload("config.v1+json", json.dumps(config).encode()), "layers": layers}
    headers = {"Content-Type": f"{OCI}.manifest.v1+json"}
    session.put(f"{url}/manifests/{tag}", json=manifest, headers=headers).raise_for_status()
