"""The look for a k3s version at its download address, against servers on local ports."""

import threading
from types import SimpleNamespace

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from kube_hetzner.gate.k3s_facts import is_not_found


@pytest.fixture
def serve():
    """Starts a server that answers /STATUS with that status, and redirects if there is a query `to`."""
    servers = []

    def start():
        logins = []

        @Request.application
        def answer(request):
            logins.append(request.authorization and (request.authorization.username, request.authorization.password))
            return Response(status=int(request.path[1:]), headers={"Location": request.args.get("to", "")})

        servers.append(make_server("127.0.0.1", 0, answer))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01]).start()
        return SimpleNamespace(host=f"127.0.0.1:{servers[-1].port}", logins=logins)

    yield start
    for server in servers:
        server.shutdown()


@pytest.mark.parametrize("status", [200, 401, 403, 404, 500])
def test_only_a_clear_not_found_counts(serve, status):
    assert is_not_found(f"http://me:secret@{serve().host}/{status}") == (status == 404)


def test_a_login_in_the_url_follows_a_redirect_on_its_own_host_only(serve):
    mirror, storage = serve(), serve()
    assert is_not_found(f"http://me:p%40ss@{mirror.host}/302?to=/302?to=http://{storage.host}/404")
    assert (mirror.logins, storage.logins) == ([("me", "p@ss")] * 2, [None])


def test_the_proxy_of_the_environment_is_used(serve, monkeypatch):
    mirror, proxy = serve(), serve()
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    monkeypatch.setenv("no_proxy", "")
    assert is_not_found(f"http://{mirror.host}/404")
    assert (mirror.logins, proxy.logins) == ([], [None])
