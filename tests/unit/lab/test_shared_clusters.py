import subprocess
import sys

from tests.lab.places import CHECKOUT

SCENARIOS = """
import pytest
from tests.lab.stack import Stack

def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    (folder / "Pulumi.yaml").write_text("name: project")
    return Stack(folder, "one")

one = pytest.fixture(stack, scope="module", name="one")
other = pytest.fixture(stack, scope="module", name="other")

def test_only_looks(one): assert False
def test_goes_on(one): pass
def test_fails_part_way(one): one.log.append("up"); assert False
def test_would_fail_too(one): assert False
def test_on_another_stack(other): pass

@pytest.fixture(scope="module")
def unbuilt(): assert False

def test_needs_it(unbuilt): pass
def test_needs_it_too(unbuilt): pass
"""


def test_a_failure_part_way_stops_only_the_later_tests_on_its_own_stack(tmp_path):
    (tmp_path / "test_scenarios.py").write_text(SCENARIOS)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qrx",
        "-p",
        "tests.e2e.shared_clusters",
        "--rootdir",
        tmp_path,
        tmp_path,
    ]
    result = subprocess.run(command, cwd=CHECKOUT, text=True, capture_output=True)
    assert result.stdout.startswith("F.Fx.Ex")
    assert "not run, as test_fails_part_way failed part-way on the stack one" in result.stdout
    assert result.returncode == 1
