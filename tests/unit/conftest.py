import threading
from datetime import date
from types import SimpleNamespace

import pytest
from werkzeug.serving import make_server

from kube_hetzner.hetzner.api import client
from kube_hetzner.hetzner.api.rest import HetznerApi
from tests.lab.hetzner.api import create_app
from tests.lab.hetzner.records import Cloud

from .graph import TOKEN

TODAY = date(2026, 12, 31)


@pytest.fixture(autouse=True)
def surroundings(monkeypatch):
    monkeypatch.setenv("HCLOUD_TOKEN", TOKEN)
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    # Whether a preview warns of an end of life must not depend on the day on which a test runs.
    monkeypatch.setattr("kube_hetzner.gate.k3s_facts.date", SimpleNamespace(today=lambda: TODAY))


@pytest.fixture
def hetzner():
    """The stand-in API, on a local port."""
    cloud = Cloud()
    server = make_server("127.0.0.1", 0, create_app(cloud))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    token, endpoint = cloud.new_token(), f"http://127.0.0.1:{server.port}/v1"
    yield SimpleNamespace(cloud=cloud, project=cloud.projects[token], token=token, endpoint=endpoint)
    server.shutdown()


@pytest.fixture
def api(hetzner, monkeypatch):
    """A client of the stand-in API, to which the program's own requests go as well."""
    monkeypatch.setenv("HCLOUD_ENDPOINT", hetzner.endpoint)
    monkeypatch.setenv("HCLOUD_TOKEN", hetzner.token)
    monkeypatch.setattr(client, "has_engine", lambda: True)
    return HetznerApi(hetzner.token, hetzner.endpoint)


@pytest.fixture
def messages(monkeypatch):
    """The warnings and notes that the program logs."""
    logged = []
    for level in ("warn", "info"):
        monkeypatch.setattr(f"pulumi.log.{level}", lambda message, *_: logged.append(message))
    return logged
