"""A program that was written against a release finds every name, and can call it as it did."""

import json
import os
import pkgutil
import subprocess
import sys

import pytest

from tests.lab.places import CHECKOUT
from tests.releases import RELEASES, unpacked

from .interface import describe


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    command, env = [sys.executable, "-m", f"{__package__}.interface"], os.environ | {"PYTHONPATH": str(CHECKOUT)}
    with unpacked(request.param, folder := tmp_path_factory.mktemp("release")):
        return json.loads(subprocess.check_output(command, cwd=folder, env=env))


def takes_the_same_calls(old, new):
    def positional(parameters):
        return [name for name, kind, _ in parameters if kind == "POSITIONAL_OR_KEYWORD"]

    def required(parameters):
        return {name for name, kind, has_default in parameters if not (has_default or kind.startswith("VAR_"))}

    keeps_its_order = positional(new)[: len(positional(old))] == positional(old)
    return keeps_its_order and {each[0] for each in old} <= {each[0] for each in new} and required(new) <= required(old)


def test_every_name_key_and_signature_is_still_there(released):
    assert "kube_hetzner:K3sCluster" in released
    for path, old in released.items():
        new = describe(pkgutil.resolve_name(path))
        for part in ("keys", "members"):
            assert set(old.get(part, [])) <= set(new.get(part, [])), path
        assert set(new.get("required", [])) <= set(old.get("required", [])), path
        for name, parameters in old.get("methods", {}).items():
            assert takes_the_same_calls(parameters, new["methods"][name]), f"{path}.{name}"
