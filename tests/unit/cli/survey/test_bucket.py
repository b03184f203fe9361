"""The command's own way to the bucket, against local servers."""

import base64
import contextlib
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import yaml

from kube_hetzner.cli.survey.bucket import SnapshotBucket
from kube_hetzner.s3 import connection
from kube_hetzner.s3.errors import BucketError
from kube_hetzner.state.kept import unwrap
from tests.unit.graph import build

LISTING = b"""<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Name>backups</Name>
<Contents><Key>last</Key><LastModified>2026-01-01T00:00:00.000Z</LastModified><Size>3</Size></Contents>
</ListBucketResult>"""
CA_PATH = "/etc/rancher/k3s/s3-ca.pem"


def certificate(folder, name):
    """Makes a certificate for this machine that is its own authority. Returns its file. Its key replaces the last."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", name]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / name


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """An S3 service with a private CA. It notes the headers of each request."""
    folder, headers = tmp_path_factory.mktemp("s3"), []
    another, own = certificate(folder, "another"), certificate(folder, "own")

    class Listing(BaseHTTPRequestHandler):
        def do_GET(self):
            headers.append(self.headers)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(LISTING)

        def log_message(self, *_):
            pass

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(own, folder / "key")
    with HTTPServer(("127.0.0.1", 0), Listing) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(s3=s3_at(f"127.0.0.1:{server.server_port}"), ca=own, another=another, headers=headers)
        server.shutdown()


def s3_at(endpoint):
    return {"endpoint": endpoint, "bucket": "backups", "accessKey": "a", "secretKey": "s"}


def bucket_of(s3, options=None, **settings):
    configuration = {"backups": {"s3": s3}, "k3sConfig": options or {}, **settings}
    return SnapshotBucket.of_configuration({f"shop:{key}": value for key, value in configuration.items()})


def names_in(bucket):
    return [snapshot.name for snapshot in bucket.snapshots()]


def in_base64(file):
    return base64.b64encode(file.read_bytes()).decode()


def test_a_private_ca_is_trusted_only_if_k3s_is_told_of_it(service):
    both = f"{in_base64(service.another)} {in_base64(service.ca)}"
    assert names_in(bucket_of(service.s3, {"etcd-s3-endpoint-ca": both})) == ["last"]
    for options in ({}, {"etcd-s3-endpoint-ca": in_base64(service.another)}, {"etcd-s3-skip-ssl-verify": "false"}):
        with pytest.raises(BucketError, match=r"no certificate that this machine trusts.*SSL_CERT_FILE"):
            names_in(bucket_of(service.s3, options))


@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
@pytest.mark.parametrize("switch", [True, "true"])
def test_no_certificate_is_checked_where_k3s_checks_none(service, switch):
    assert names_in(bucket_of(service.s3, {"etcd-s3-skip-ssl-verify": switch})) == ["last"]


def test_a_ca_that_is_only_on_the_nodes_comes_from_the_variable(service, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(service.ca))
    assert names_in(bucket_of(service.s3, {"etcd-s3-endpoint-ca": CA_PATH})) == ["last"]


def test_a_ca_that_is_no_certificate_is_named(service):
    with pytest.raises(BucketError, match="etcd-s3-endpoint-ca holds no certificate"):
        names_in(bucket_of(service.s3, {"etcd-s3-endpoint-ca": "aGVsbG8="}))


def test_a_ca_in_node_setup_is_found_in_the_stack_file_and_in_the_state(service):
    def setup(file):
        return {"files": {CA_PATH: {"content": f"# Zertifizierungsstelle für S3\n{file.read_text()}"}}}

    options = {"etcd-s3-endpoint-ca": CA_PATH}
    settings = {"nodeSetup": setup(service.another), "controlPlane": {"nodeSetup": setup(service.ca)}}
    assert names_in(bucket_of(service.s3, options, **settings)) == ["last"]

    graph = build({"backups": {"s3": service.s3}, "k3sConfig": options, **settings})
    config = unwrap(graph["Stash", "c-control-plane-config"].inputs["input"])["config.yaml"]
    cluster = SimpleNamespace(k3s_config=yaml.safe_load(config), child=lambda name: graph["Stash", f"c-{name}"])
    assert names_in(SnapshotBucket.of_cluster(cluster)) == ["last"]


def test_a_session_token_goes_with_each_request(service):
    names_in(bucket_of(service.s3, {"etcd-s3-endpoint-ca": in_base64(service.ca), "etcd-s3-session-token": "hour"}))
    assert service.headers[-1]["X-Amz-Security-Token"] == "hour"


def test_a_bucket_that_stays_silent_is_asked_twice_and_given_up(monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        with pytest.raises(BucketError, match=r"does not answer as S3 does.*timed out"):
            names_in(bucket_of(s3_at(f"http://127.0.0.1:{silent.getsockname()[1]}")))
        silent.setblocking(False)
        connections = 0
        with contextlib.suppress(BlockingIOError):
            while True:
                silent.accept()[0].close()
                connections += 1
    assert connections == 2


def test_requests_are_signed_for_the_region_that_k3s_uses():
    s3 = s3_at("fsn1.your-objectstorage.com")
    assert [bucket_of(s3).region, bucket_of(s3 | {"region": "other"}).region] == ["fsn1", "other"]
    options = {"etcd-s3": True, "etcd-s3-endpoint": s3["endpoint"], "etcd-s3-bucket": "backups"}
    assert SnapshotBucket.of_k3s(options | {"etcd-s3-access-key": "a", "etcd-s3-secret-key": "s"}).region == "us-east-1"
