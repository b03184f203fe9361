"""Asks, runs the scenarios, cleans up however they end, and reports."""

import argparse
import contextlib
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from kube_hetzner.hetzner.api.catalogue import Catalogue
from kube_hetzner.hetzner.api.rest import HetznerApi
from kube_hetzner.hetzner.api.token import HOW_TO_GET_A_TOKEN
from tests.lab.stack import is_in_lab

from . import account, cost, tools
from .report import Report
from .scenarios import Scenarios, Skipped

REPORT = Path("live-report.md")
BUCKET = {"endpoint": "ENDPOINT", "bucket": "BUCKET", "accessKey": "ACCESS_KEY", "secretKey": "SECRET_KEY"}
ENDINGS = {
    signal.SIGINT: "it was interrupted",
    signal.SIGTERM: "it was terminated",
    signal.SIGHUP: "its terminal closed",
    signal.SIGALRM: f"it has taken {cost.LIMIT_HOURS} hours",
}
OFFER = """\
This orders {servers} servers of the type {server_type} in {location}, at most four at a time,
{balancers} load balancers and {volumes} volumes of {size} GB.
It stops after {hours} hours at the latest, and deletes them all however it ends.
It costs at most {ceiling} {currency}, with VAT."""


class Stopped(BaseException):
    """No wait for a passing error catches this."""


def read_bucket():
    given = {setting: os.environ.get(f"LIVE_S3_{name}") for setting, name in BUCKET.items()}
    missing = [f"LIVE_S3_{name}" for setting, name in BUCKET.items() if not given[setting]]
    if missing and any(given.values()):
        sys.exit(f"A bucket also needs {', '.join(missing)}. Set these, or none of the four to skip the restores.")
    return {} if missing else given


def require_empty(api):
    if held := account.holdings(api):
        advice = "Make a new project in the Hetzner Console, and use a token of that one."
        if all(account.is_ours(*pair) for pair in held):
            advice = "They are from another run. If that has ended, `make live CLEAN=1` deletes them."
        sys.exit(f"The token's project must be empty, and it holds:\n{account.describe(held)}\n{advice}")


def agree_on_type(api, location, yes):
    pricing = api.call("GET", "pricing")["pricing"]
    catalogue = Catalogue.from_api(api.all("server_types"), pricing)
    server_type = catalogue.cheapest([location], for_nodes=True)
    if not catalogue.is_in_stock(server_type, location):
        sys.exit(f"No fit server type is in stock in {location}. Set LIVE_LOCATION to another, such as fsn1 or hel1.")
    amounts = {"servers": cost.SERVERS, "balancers": cost.BALANCERS, "volumes": cost.VOLUMES, "size": cost.VOLUME_GB}
    bill = {"ceiling": cost.ceiling(pricing, server_type, location), "currency": pricing["currency"]}
    print(OFFER.format(server_type=server_type, location=location, hours=cost.LIMIT_HOURS, **amounts, **bill))
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        if yes or input("Type yes to go on: ").strip().lower() == "yes":
            return server_type
    sys.exit("\nNothing was ordered. To go on without being asked: make live YES=1")


def on_ending(handler):
    for number in ENDINGS:
        signal.signal(number, handler)


def stop(number, _):
    on_ending(signal.SIG_IGN)  # A second Ctrl-C must not cut the cleaning short.
    raise Stopped(ENDINGS[number])


def run(scenarios, report):
    """True if none failed. Each builds on the earlier ones, so the first failure ends the run."""
    for scenario in scenarios.in_order():
        name, started, outcome, failure = scenario.__name__.replace("_", " "), time.monotonic(), "passed", None
        print(f"{name} ...", flush=True)
        try:
            outcome = scenario() or outcome
        except Skipped as reason:
            outcome = f"skipped, as {reason}"
        except Stopped as reason:
            report.add(name, f"stopped, as {reason}", time.monotonic() - started)
            return False
        except Exception:
            outcome, failure = "failed", traceback.format_exc(limit=4)
        report.add(name, outcome, time.monotonic() - started)
        if failure:
            report.attach("The failure", failure)
            with contextlib.suppress(Exception):  # There may be no cluster to ask.
                report.attach("The cluster", scenarios.cluster.kubectl("get", "nodes,pods", "--all-namespaces"))
            return False
    return True


def what_is_left(api):
    """In words, and whether none of it is ours."""
    try:
        held = account.holdings(api)
    except OSError as error:
        return f"This is not known, so look in the Hetzner Console, or run `make live CLEAN=1`. {error}", False
    if any(account.is_ours(*pair) for pair in held):
        return f"{account.describe(held)}\nThese may bill. To try again to delete ours: make live CLEAN=1", False
    return account.describe(held) or "Nothing.", True


def test(api, token, yes):
    bucket, location = read_bucket(), os.environ.get("LIVE_LOCATION") or "nbg1"
    require_empty(api)
    server_type = agree_on_type(api, location, yes)
    tools.install()
    place = f"{'In the lab' if is_in_lab() else 'On Hetzner'}, with {server_type} in {location}"
    report, has_passed = Report(place, [token, bucket.get("accessKey"), bucket.get("secretKey")]), False
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        tools.use_folder(folder)
        try:
            on_ending(stop)
            signal.alarm(cost.LIMIT_HOURS * 3600)
            with contextlib.suppress(Stopped):
                print("If it fails or you press Ctrl-C, wait for it to clean up.")
                has_passed = run(Scenarios(api, location, server_type, bucket), report)
        finally:
            on_ending(signal.SIG_IGN)
            account.clean_up(api)
    left, is_clean = what_is_left(api)
    report.attach("What the project still holds", left)
    REPORT.write_text(report.text())
    print(f"\nThe report, with no secret in it, is in {REPORT}.")
    if bucket:
        print(f"Any snapshots and backups stay in the bucket, in {account.NAME}/ and volumes/{account.NAME}-*/.")
    return has_passed and is_clean


def main(yes, clean):
    if not (token := os.environ.get("HCLOUD_TOKEN", "").strip()):
        sys.exit(f"HCLOUD_TOKEN is not set. It must be that of an empty project. {HOW_TO_GET_A_TOKEN}")
    api = HetznerApi(token, None)
    if not clean:
        return test(api, token, yes)
    account.holdings(api)  # A wrong token fails here, and not after every round of cleaning.
    account.clean_up(api)
    left, is_clean = what_is_left(api)
    print(f"What the project still holds:\n{left}")
    return is_clean


if __name__ == "__main__":
    parser = argparse.ArgumentParser("make live")
    parser.add_argument("--yes", action="store_true")
    parser.add_argument("--clean", action="store_true")
    try:
        sys.exit(0 if main(**vars(parser.parse_args())) else 1)
    except OSError as error:
        sys.exit(str(error))
