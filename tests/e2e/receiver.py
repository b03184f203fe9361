"""A webhook and a heartbeat service, which the nodes reach as they would the internet."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.lab.places import OPERATOR
from tests.lab.waiting import eventually

SECRET = "marker-for-the-secret-path-of-the-webhook"


class Receiver:
    def __init__(self):
        self.ends_of_life = []  # These depend on the day on which a scenario runs, so they are kept apart.
        self.alerts, self.heartbeats, self.refusals, self.is_down = [], 0, 0, False
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                receiver.heartbeats += 1
                self.send_response(200)
                self.end_headers()

            def do_POST(self):
                alert, is_down = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), receiver.is_down
                receiver.refusals += is_down
                if not is_down:
                    (receiver.ends_of_life if "its end of life" in alert["text"] else receiver.alerts).append(alert)
                self.send_response(503 if is_down else 204)
                self.end_headers()

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer((OPERATOR, 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.settings = {
            name: f"http://{OPERATOR}:{server.server_port}/{SECRET}/{name}" for name in ("webhook", "heartbeat")
        }

    def about(self, words, state="problem"):
        return [each for each in self.alerts if each["state"] == state and words in each["text"]]

    def awaits(self, words, state="problem", seconds=240):
        """Returns the first such alert."""
        try:
            return eventually(lambda: self.about(words, state), seconds)[0]
        except AssertionError:
            raise AssertionError(f"There is no {state} with {words!r} among {self.alerts}") from None

    def awaits_checks(self, count):
        """Waits until the cluster has been checked so many more times."""
        wanted = self.heartbeats + count
        eventually(lambda: self.heartbeats >= wanted, 90 * count + 60)
