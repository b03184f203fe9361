"""Alerts on their way through the real curl to a local receiver."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kube_hetzner.watch.alerts import delivery
from kube_hetzner.watch.alerts.ledger import Alert, AlertLedger
from kube_hetzner.watch.alerts.messages import format_of
from kube_hetzner.watch.alerts.prometheus import troubles_among

from ..samples import watch_settings

HOSTILE = '@/etc/passwd "<!channel> @everyone ``` \\n *né* & <https://x.test|y>\nurl = "http://127.0.0.1:1"'
ALERT = Alert("problem", HOSTILE, "kube-hetzner reboot web-0", 0)


@pytest.fixture
def receiver(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode()))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(delivery, "SECONDS_BETWEEN_MESSAGES", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.statuses, server.url = [], [], f"http://me:pw@127.0.0.1:{server.server_port}/a[1]/?b={{c}}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def sent_as(form, receiver):
    delivery.send(ALERT, watch_settings(webhook=receiver.url, format=form))
    [(path, headers, body)] = receiver.got
    assert (path, headers["Authorization"]) == ("/a[1]/?b={c}", "Basic bWU6cHc=")
    return headers, body


def test_plain_json_has_each_part_as_it_is(receiver):
    assert json.loads(sent_as(None, receiver)[1]) == {
        "cluster": "shop",
        "state": "problem",
        "text": HOSTILE,
        "repair": "kube-hetzner reboot web-0",
        "time": "1970-01-01T00:00:00+00:00",
    }


def test_ntfy_gets_plain_text(receiver):
    headers, body = sent_as("ntfy", receiver)
    assert (headers["Title"], body) == ("shop has a problem (1970-01-01 00:00 UTC)", f"{HOSTILE}\n{ALERT.repair}")


def test_slack_gets_no_mention_no_link_and_no_markup(receiver):
    body = json.loads(sent_as("slack", receiver)[1])
    assert ("<" in body["text"], "&lt;!channel&gt;" in body["text"], body["mrkdwn"]) == (False, True, False)


def test_discord_gets_one_code_block_and_may_mention_nobody(receiver):
    body = json.loads(sent_as("discord", receiver)[1])
    assert (body["content"].count("`"), body["allowed_mentions"]) == (6, {"parse": []})


@pytest.mark.parametrize(
    ("url", "form"),
    [
        ("https://hooks.slack.com/services/a", "slack"),
        ("https://ptb.Discord.com/api/webhooks/1/a", "discord"),
        ("https://ntfy.sh/topic", "ntfy"),
        ("https://notdiscord.com/hooks.slack.com", "json"),
    ],
)
def test_the_format_follows_the_host(url, form):
    assert format_of(url) == form


@pytest.mark.parametrize("status", [302, 404, 429, 503])
def test_what_the_receiver_has_not_taken_stays_in_its_order(receiver, status):
    alerts, saved = tuple(ALERT._replace(text=text) for text in "abc"), []
    receiver.statuses = [200, status]
    with pytest.raises(OSError, match=str(status)):
        delivery.deliver(AlertLedger(outbox=alerts), watch_settings(webhook=receiver.url), saved.append)
    assert (saved[-1].outbox, saved[-1].failure) == (alerts[1:], f"it answers with the status {status}")
    delivery.deliver(saved[-1], watch_settings(webhook=receiver.url), saved.append)
    assert ([json.loads(body)["text"] for _, _, body in receiver.got], saved[-1]) == ([*"abbc"], AlertLedger())


def test_a_failure_does_not_quote_the_secret_of_the_url(receiver):
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as closed:
        url = f"http://me:hidden@127.0.0.1:{closed.server_port}/hidden"
    with pytest.raises(OSError, match="connect") as failure:
        delivery.call_heartbeat(url)
    assert "hidden" not in str(failure.value)


def test_of_prometheus_alerts_only_the_active_and_important_are_told_and_each_rule_once():
    def alert(name, severity="warning", state="active"):
        return {
            "labels": {"alertname": name, "severity": severity},
            "annotations": {"summary": "So"},
            "status": {"state": state},
        }

    alerts = [alert("A"), alert("A"), alert("Watchdog", "none"), alert("B", "info"), alert("C", state="suppressed")]
    assert [each.text for each in troubles_among(alerts).values()] == ["Prometheus reports A: So. It fires 2 times."]
