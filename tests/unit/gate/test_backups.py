"""The guards for backups of volumes, and the trial of a bucket's encryption against local servers."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kube_hetzner.errors import Caution
from kube_hetzner.gate.backups.guards import check_backups
from kube_hetzner.gate.backups.questions import encrypts
from kube_hetzner.gate.backups.survey import BackupFacts, OwnBucket, Source
from kube_hetzner.s3.bucket import Bucket
from kube_hetzner.s3.errors import BucketError
from kube_hetzner.settings.model import Settings

S3 = {"endpoint": "s3.test", "bucket": "b", "access_key": "a", "secret_key": "s"}
SILENT = OwnBucket(fault=BucketError("s3.test does not answer."))
NEW_PASSWORD = {"has_stored_password": True, "changes_password": True}
SOURCE = {"restore_from": {"folder": "old"}, "password": "p" * 16}


@pytest.mark.parametrize(
    ("facts", "volumes", "refused"),
    [
        ({"own": OwnBucket(encrypts=True)}, {}, []),
        ({"own": OwnBucket(encrypts=False)}, {}, ["backups.s3.bucket"]),
        ({"own": SILENT, "is_new_place": True}, {}, ["backups.s3"]),
        ({"own": SILENT, "is_new_place": True}, {"include_secrets": False}, []),
        ({"own": SILENT}, {}, []),
        (NEW_PASSWORD | {"own": OwnBucket(has_backups=False)}, {}, []),
        (NEW_PASSWORD | {"own": OwnBucket(has_backups=True)}, {"enabled": False}, ["backups.volumes.password"]),
        (NEW_PASSWORD | {"own": SILENT}, {}, ["backups.volumes.password"]),
        (
            NEW_PASSWORD | {"own": OwnBucket(has_backups=False), "leaves_its_bucket": True},
            {},
            ["backups.volumes.password"],
        ),
        ({"source": Source(is_own=True)}, SOURCE, ["backups.volumes.restore_from.folder"]),
    ],
)
def test_what_is_refused(facts, volumes, refused):
    settings = Settings.parse({"backups": {"s3": S3, "volumes": {"enabled": True} | volumes}})
    found = check_backups(BackupFacts(**facts), settings)
    assert [each.path for each in found if not isinstance(each, Caution)] == refused


@contextlib.contextmanager
def service(treats_a_key):
    """Yields a bucket, and its objects. It "honours", "ignores" or "refuses" a customer's key."""
    objects = {}

    class Handler(BaseHTTPRequestHandler):
        def answer(self, status, body=b""):
            self.send_response(status)
            self.send_header("Content-Type", "application/xml")
            self.end_headers()
            self.wfile.write(b"<Error><Code>InvalidRequest</Code></Error>" if status == 400 else body)

        def do_PUT(self):
            key = self.headers["X-Amz-Server-Side-Encryption-Customer-Key"]
            objects[self.path] = key, self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(400 if key and treats_a_key == "refuses" else 200)

        def do_GET(self):
            key, content = objects[self.path]
            is_open = treats_a_key == "ignores" or key == self.headers["X-Amz-Server-Side-Encryption-Customer-Key"]
            self.answer(200 if is_open else 400, content)

        def do_DELETE(self):
            del objects[self.path]
            self.answer(204)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield Bucket(f"http://127.0.0.1:{server.server_port}", "backups", "", "us-east-1", "a", "s"), objects
        finally:
            server.shutdown()


@pytest.mark.parametrize("treats_a_key", ["honours", "ignores", "refuses"])
def test_only_a_bucket_that_needs_the_key_to_read_counts_as_encrypting(treats_a_key):
    with service(treats_a_key) as (bucket, objects):
        assert encrypts(bucket) == (treats_a_key == "honours")
    assert objects == {}
