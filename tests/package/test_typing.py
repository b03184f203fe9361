"""What mypy and pyright say to a user's program."""

import re
import subprocess
import sys

import pytest

from tests.lab.places import CHECKOUT

PROGRAM = """\
from typing import Any

from kube_hetzner import K3sBootstrap, K3sCluster, NodePoolArgs

pool: NodePoolArgs = {"count": 2}
read_from_a_file: dict[str, Any] = {}
cluster = K3sCluster("a", {"node_pools": {"web": pool}, "ingress": {"floating_ip": True}})
K3sCluster("b", read_from_a_file)
cluster.nodes.apply(lambda nodes: nodes["web-0"]["private_ip"].upper())

K3sCluster("c", {"node_pools": {"web": {"cuont": 2}}})  # wrong
K3sCluster.from_config("d", {"addons": {"csi": {"storage_classes": {"a": {"encrytped": True}}}}})  # wrong
K3sBootstrap("e", {"control_planes": {}, "backups": {"retension": 2}})  # wrong
cluster.nodes.apply(lambda nodes: nodes["web-0"]["privte_ip"])  # wrong
"""
CHECKERS = {"mypy": ["mypy", "--strict"], "pyright": ["pyright", "--pythonpath", sys.executable]}


@pytest.mark.parametrize("checker", CHECKERS)
def test_only_the_misspelt_keys_are_errors(checker, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", *CHECKERS[checker], tmp_path / "program.py"]
    output = subprocess.run(command, cwd=CHECKOUT, text=True, capture_output=True).stdout
    wrong = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"program\.py:(\d+).* error", output))) == wrong, output
