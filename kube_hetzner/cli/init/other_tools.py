"""Tells by its name which tool the file of `--from` belongs to, and has it read."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import click

from ...hetzner.api.catalogue import Catalogue
from . import hetzner_k3s
from .converting.old_config import OldConfig
from .stacks import NewStack


class OldCluster(NamedTuple):
    config: OldConfig
    convert: Callable[[OldConfig, str, Catalogue | None], list[NewStack]]


def read_old_config(file: Path, var_files: Sequence[Path]) -> OldCluster:
    if {".tf", ".tofu"}.isdisjoint(file.suffixes):
        if var_files:
            raise click.ClickException(f"--var-file goes with a file of Terraform, and {file} does not end in .tf.")
        return OldCluster(hetzner_k3s.read_config(file), hetzner_k3s.convert)
    if not find_spec("hcl2"):
        raise click.ClickException(
            f"Reading {file} needs a parser for HCL. Install kube-hetzner again with its extra, as "
            "kube-hetzner[terraform], or add python-hcl2 8 to its environment."
        )
    from . import terraform

    return OldCluster(terraform.read_module(file, var_files), terraform.convert)
