"""Reads a configuration of hetzner-k3s."""

from pathlib import Path

import click

from ..converting.old_config import OldConfig, OldFile, Part, secrets_in
from ..yaml_file import read_mapping
from .earlier_formats import bring_up_to_date

_UNKNOWN = "init knows no such setting of hetzner-k3s 2.6."


def read_config(file: Path) -> OldConfig:
    values = read_mapping(file)
    if missing := [key for key in ("cluster_name", "masters_pool") if not values.get(key)]:
        raise click.ClickException(
            f"{file} is not a configuration of hetzner-k3s: it has no {' and no '.join(missing)}."
        )
    old_file = OldFile(
        file,
        why_left_out=lambda _key, _value: _UNKNOWN,
        mapping_hint="Check its indentation, and the space after each colon.",
        as_typed=bring_up_to_date(values),
    )
    top = Part(old_file, "", values)
    return OldConfig("hetzner-k3s", file, top, top.text("cluster_name"), set(secrets_in(values)))
