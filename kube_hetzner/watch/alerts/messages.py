"""An alert in the form that its receiver takes. No name or message from the cluster can mention people, or format."""

from __future__ import annotations

import html
import json
from datetime import datetime, timezone
from typing import Mapping, NamedTuple
from urllib.parse import urlsplit

from . import ledger
from .ledger import Alert

_HOSTS = {"hooks.slack.com": "slack", "discord.com": "discord", "discordapp.com": "discord", "ntfy.sh": "ntfy"}
_TITLES = {
    ledger.PROBLEM: "{} has a problem",
    ledger.REMINDER: "{} still has a problem",
    ledger.ENDED: "A problem of {} has ended",
    ledger.HEALING: "Healing acts in {}",
    ledger.OVERFLOW: "Alerts of {} are lost",
    ledger.TEST: "A test from {}",
}
_JSON = {"Content-Type": "application/json"}
_DISCORD_CHARACTERS = 2000


class Message(NamedTuple):
    body: str
    headers: Mapping[str, str]


def format_of(url: str) -> str:
    host = f".{urlsplit(url).hostname}"
    return next((name for domain, name in _HOSTS.items() if host.endswith(f".{domain}")), "json")


def message_for(alert: Alert, cluster: str, form: str) -> Message:
    time = datetime.fromtimestamp(alert.time, timezone.utc)
    # The time is in the title, as an alert may have waited for its receiver.
    title = f"{_TITLES[alert.state].format(cluster)} ({time:%Y-%m-%d %H:%M} UTC)"
    text = "\n".join(filter(None, [alert.text, alert.repair]))
    if form == "ntfy":
        is_urgent = alert.state in (ledger.PROBLEM, ledger.REMINDER)
        return Message(text, {"Content-Type": "text/plain", "Title": title, "Priority": "4" if is_urgent else "3"})
    body: dict[str, object]
    if form == "slack":
        body = {"text": html.escape(f"{title}\n{text}", quote=False), "mrkdwn": False}
        body.update(unfurl_links=False, unfurl_media=False)
    elif form == "discord":
        # Only a code block shows text as it is, and only a backtick can end one.
        block = text.replace("`", "'")[: _DISCORD_CHARACTERS - len(title) - 10]
        body = {"content": f"{title}\n```\n{block}\n```", "allowed_mentions": {"parse": []}}
    else:
        body = {"cluster": cluster, **alert._asdict(), "time": time.isoformat(timespec="seconds")}
    return Message(json.dumps(body), _JSON)
