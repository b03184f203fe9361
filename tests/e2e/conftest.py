"""The scenarios of one file share their clusters, and run in order. No file needs another."""

import os

import pytest

from tests.lab.stack import is_in_lab

pytest.register_assert_rewrite(
    *(f"tests.e2e.{name}" for name in ("cluster", "command", "healing", "load", "promises", "witness"))
)


def pytest_configure(config):
    config.pluginmanager.import_plugin("tests.e2e.shared_clusters")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps the tests of a file, or of a class, on one worker, unless a test names a group of its own."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.parent.name))


def pytest_sessionstart():
    if not is_in_lab():
        pytest.exit("The scenarios need the lab: run `make e2e`.", 1)
    # These spare Pulumi processor time. The benchmark runs without them.
    os.environ.update(GOGC="400", PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS="true")


@pytest.fixture(scope="module")
def new_cluster():
    """Makes stacks, each in a Hetzner project of its own. Nothing that runs outlives the file, however it ends."""
    from .cluster import Cluster

    made = []

    def make(name, **options):
        made.append(Cluster.named(name, **options))
        return made[-1]

    yield make
    for cluster in made:
        cluster.discard()
