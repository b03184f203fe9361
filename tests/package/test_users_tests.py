"""The example of a user's own unit tests."""

import os
import subprocess
import sys

from tests.lab.places import CHECKOUT


def test_a_users_own_unit_tests_need_no_token():
    env = {name: value for name, value in os.environ.items() if name != "HCLOUD_TOKEN"} | {"PYTHONPATH": str(CHECKOUT)}
    command = [sys.executable, "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider", "test_shop.py"]
    result = subprocess.run(command, cwd=CHECKOUT / "examples/unit-test", env=env, text=True, capture_output=True)
    assert "2 passed" in result.stdout, result.stdout
