"""What `make live` does before it orders anything, its cleaning and its report."""

import io
from decimal import Decimal

import pytest

from kube_hetzner.common import keys
from kube_hetzner.hetzner.api.rest import HetznerApi
from tests.lab.hetzner.catalogue import pricing
from tests.live import __main__ as live
from tests.live import account, cost
from tests.live.report import Report

SERVER = {"server_type": "cx23", "image": "debian-13"}


@pytest.fixture
def api(hetzner, monkeypatch):
    monkeypatch.setenv("HCLOUD_ENDPOINT", hetzner.endpoint)
    monkeypatch.setenv("HCLOUD_TOKEN", hetzner.token)
    monkeypatch.setattr(account, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(live.tools, "install", lambda: pytest.fail("It went on."))
    return HetznerApi(hetzner.token, hetzner.endpoint)


@pytest.mark.parametrize(("name", "advice"), [("shop", "Make a new project"), (f"{account.NAME}-1", "CLEAN=1")])
def test_a_project_that_holds_anything_is_refused_and_left_as_it_is(api, name, advice):
    api.call("POST", "ssh_keys", {"name": name, "public_key": keys.ssh_public_key(keys.new_ssh_key())})
    with pytest.raises(SystemExit, match=f"(?s)must be empty.*ssh_key {name}.*{advice}"):
        live.main(yes=True, clean=False)
    assert len(account.holdings(api)) == 1


@pytest.mark.parametrize("typed", ["", "\n", "y\n", "no\n"])
def test_it_states_the_cost_and_goes_on_only_for_a_yes(api, monkeypatch, capsys, typed):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    with pytest.raises(SystemExit, match="Nothing was ordered"):
        live.main(yes=False, clean=False)
    assert f"at most {cost.ceiling(pricing(), 'cx23', 'nbg1')} EUR" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("HCLOUD_TOKEN", "", "HCLOUD_TOKEN is not set"),
        ("LIVE_S3_BUCKET", "b", "also needs LIVE_S3_ENDPOINT, LIVE_S3_ACCESS_KEY, LIVE_S3_SECRET_KEY"),
        ("LIVE_LOCATION", "nowhere", "Set LIVE_LOCATION to another"),
    ],
)
def test_a_bad_variable_is_named(api, monkeypatch, variable, value, message):
    monkeypatch.setenv(variable, value)
    with pytest.raises(SystemExit, match=message):
        live.main(yes=True, clean=False)


def test_the_ceiling_counts_every_order_for_three_hours():
    def priced(gross, **entry):
        return [{**entry, "prices": [{"location": "nbg1", "price_hourly": {"gross": gross}}]}]

    prices = {"server_types": priced("0.01", name="cx23"), "primary_ips": priced("0.001", type="ipv4")}
    prices |= {"load_balancer_types": priced("0.02", name="lb11"), "volume": {"price_per_gb_month": {"gross": "0.05"}}}
    assert cost.ceiling(prices, "cx23", "nbg1") == Decimal("2.88")


def test_cleaning_takes_what_has_our_name_or_label_and_nothing_else(api, capsys):
    label = {"kube-hetzner/cluster": f"{account.NAME}-copy"}
    selector = {"type": "label_selector", "label_selector": {"selector": "kube-hetzner/cluster"}}
    api.call("POST", "firewalls", {"name": f"{account.NAME}-nodes", "apply_to": [selector]})
    api.call("POST", "volumes", {"name": "pvc-1", "size": 10, "location": "nbg1", "labels": label})
    for name in (f"{account.NAME}-web-0", "database"):
        api.call("POST", "servers", {"name": name, **SERVER})
    assert live.main(yes=False, clean=True)
    assert capsys.readouterr().out == "What the project still holds:\n  server database\n"


def test_the_report_holds_no_secret():
    key, node = keys.new_ssh_key(), f"{account.NAME}-control-plane-0-1a2b3c4"
    report = Report("Here", ["a-short-key", None])
    report.attach("Failure", f"{node} refused a-short-key and K10{'ab' * 32}::server:{'c' * 64}\n{key}\n{key[:90]}")
    assert f"```\n{node} refused [secret] and [secret]::server:[secret]\n[secret]\n\n[secret]\n```" in report.text()
