import pytest
import yaml

from kube_hetzner.k3s.snapshots import backups
from kube_hetzner.s3.region import region_of
from tests.unit.graph import build

BUCKET = {"endpoint": "fsn1.your-objectstorage.com", "bucket": "b", "access_key": "a", "secret_key": "s"}


@pytest.mark.parametrize(
    ("endpoint", "region"),
    [
        ("fsn1.your-objectstorage.com", "fsn1"),
        ("https://NBG1.your-objectstorage.com:443/", "nbg1"),
        ("s3.eu-central-1.amazonaws.com", "eu-central-1"),
        ("s3.dualstack.ap-southeast-2.amazonaws.com", "ap-southeast-2"),
        ("s3.amazonaws.com", "us-east-1"),
        ("s3-external-1.amazonaws.com", "us-east-1"),
        ("fsn1.your-objectstorage.com.example.org", "us-east-1"),
        ("http://192.0.2.1:8333", "us-east-1"),
    ],
)
def test_the_region_is_the_one_that_the_endpoint_names(endpoint, region):
    assert region_of(endpoint) == region


def region_in(graph):
    return yaml.safe_load(graph["Command", "c-control-plane-0-join"].files["config.yaml"])["etcd-s3-region"]


@pytest.mark.parametrize(
    ("settings", "region"),
    [
        ({"backups": {"s3": BUCKET}}, "fsn1"),
        ({"backups": {"s3": BUCKET | {"region": "us-east-1"}}}, "us-east-1"),
        ({"backups": {"s3": BUCKET}, "k3s_config": {"etcd-s3-region": "own"}}, "own"),
    ],
)
def test_k3s_is_given_that_region_unless_one_is_set(settings, region):
    assert region_in(build(settings)) == region


def test_a_cluster_that_has_used_the_default_region_keeps_it_and_does_not_restart(monkeypatch, messages):
    with monkeypatch.context() as earlier:
        earlier.setattr(backups, "region_of", lambda _: "us-east-1")
        state = build({"backups": {"s3": BUCKET}}).checkpoint
    assert region_in(build({"backups": {"s3": BUCKET}}, state=state)) == "us-east-1"
    assert [message for message in messages if "restarts k3s" in message] == []
