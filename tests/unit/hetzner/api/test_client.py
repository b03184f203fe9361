"""Our client, on a bad day of the stand-in API."""

import ssl
import urllib.error

import certifi
import pytest

from kube_hetzner.hetzner.api.rest import HetznerApi, tls_context
from kube_hetzner.hetzner.api.sweep import sweep
from tests.lab.faults import Fault

BALANCER = {"name": "ours", "labels": {"owner": "us"}, "load_balancer_type": "lb11", "location": "nbg1"}


@pytest.fixture
def client(hetzner):
    return HetznerApi(hetzner.token, hetzner.endpoint)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("time.sleep", taken.append)
    return taken


@pytest.mark.parametrize("fault", ["server-error", "unavailable", "locked", "conflict", "request-lost", "reply-lost"])
def test_a_passing_failure_is_tried_again(client, hetzner, pauses, fault):
    hetzner.project.faults.all.append(Fault(fault, times=2))
    assert client.all("servers") == []
    assert len(pauses) == 2


def test_a_lasting_failure_ends_with_hetzners_words(client, hetzner, pauses):
    hetzner.project.set_conditions(requests_left=0, requests_per_hour=1)
    with pytest.raises(OSError, match=r"GET servers.* requests per hour reached \(rate_limit_exceeded\)"):
        client.all("servers")
    assert pauses[-1] > pauses[0]


def test_a_refusal_that_will_not_pass_is_not_tried_again(client, pauses):
    with pytest.raises(OSError, match="invalid_input"):
        client.call("POST", "load_balancers", BALANCER | {"load_balancer_type": "lb12"})
    assert pauses == []


def test_every_page_is_read(client):
    for number in range(51):
        client.call("POST", "volumes", {"name": f"v{number}", "size": 10, "location": "nbg1"})
    assert len(client.all("volumes")) == 51


def test_a_slow_deletion_is_awaited(client, hetzner):
    client.call("POST", "load_balancers", BALANCER)
    hetzner.project.set_conditions(action_seconds={"delete_load_balancer": 0.3})
    sweep(client, "owner=us", "1")
    assert client.all("load_balancers") == []


def test_a_deletion_that_fails_is_not_called_done(client, hetzner, capsys):
    client.call("POST", "load_balancers", BALANCER)
    hetzner.project.faults.all.append(Fault("action-fails", "DELETE"))
    with pytest.raises(OSError, match="delete_load_balancer failed"):
        sweep(client, "owner=us", "1")
    assert "Deleted" not in capsys.readouterr().out


def test_a_python_without_ca_certificates_is_told_how_to_get_them(hetzner, monkeypatch):
    def distrust(*_, **__):
        error = ssl.SSLCertVerificationError()
        error.verify_message = "unable to get local issuer certificate"
        raise urllib.error.URLError(error)

    monkeypatch.setattr("urllib.request.urlopen", distrust)
    with pytest.raises(OSError, match=r"local issuer certificate.*Install Certificates\.command"):
        HetznerApi(hetzner.token, hetzner.endpoint).all("servers")


def test_one_try_is_one_request(hetzner):
    hetzner.project.set_conditions(requests_left=0, requests_per_hour=1)
    with pytest.raises(OSError, match="rate_limit_exceeded"):
        HetznerApi(hetzner.token, hetzner.endpoint, tries=1).all("servers")
    assert hetzner.cloud.requests.total() == 1


def test_a_token_that_cannot_be_sent_is_not_shown(hetzner):
    with pytest.raises(OSError, match="Check the token") as failure:
        HetznerApi(f"{hetzner.token}\n", hetzner.endpoint).all("servers")
    assert hetzner.token not in str(failure.value)


def test_a_python_without_ca_certificates_trusts_those_of_certifi(monkeypatch):
    monkeypatch.setattr(ssl.SSLContext, "load_default_certs", lambda *_: None)
    assert tls_context.__wrapped__().get_ca_certs() == ssl.create_default_context(cafile=certifi.where()).get_ca_certs()
