"""`kube-hetzner init`. This file holds only its arguments, so that `--help` answers at once."""

from pathlib import Path

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(short_help="Make a new Pulumi project for a cluster.")
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", help="The project's name, with which the servers' names start. Default: the folder's.")
@click.option("--location", help="The Hetzner location, such as fsn1. Default: nbg1.")
@click.option("--server-type", help="The type of every server, such as cx33. Default: the cheapest with 4 GB.")
@click.option("--workers", type=click.IntRange(min=0), help="The workers in prod, beside 3 control planes. Default: 3.")
@click.option("--bucket", metavar="ENDPOINT/NAME", help="An S3 bucket, to which prod backs up etcd and its volumes.")
@click.option("--domain", help="A DNS name for a sample page on HTTPS. prod gets it, and dev gets dev.DOMAIN.")
@click.option("--email", help="Your address for Let's Encrypt. Default: hostmaster@DOMAIN.")
@click.option("--ssh-key", "ssh_keys", multiple=True, metavar="FILE", help="A public key that may log in as root.")
@click.option("--from", "old_config", type=_FILE, help="Convert this kube.tf, or this configuration of hetzner-k3s.")
@click.option("--var-file", "var_files", type=_FILE, multiple=True, help="A .tfvars file to read with the kube.tf.")
@click.option("--settings", type=_FILE, help="Add the settings in this YAML or JSON file to both stacks.")
@click.option("--source", metavar="URL", help="Where pip gets kube-hetzner. Default: where this command came from.")
@click.option("--no-setup", is_flag=True, help="Only write the files, and print the commands that set the project up.")
@click.option("-y", "--yes", is_flag=True, help="Ask nothing, and take the default for what no flag gives.")
def init(
    folder: Path,
    name: str | None,
    location: str | None,
    server_type: str | None,
    workers: int | None,
    bucket: str | None,
    domain: str | None,
    email: str | None,
    ssh_keys: tuple[str, ...],
    old_config: Path | None,
    var_files: tuple[Path, ...],
    settings: Path | None,
    source: str | None,
    no_setup: bool,
    yes: bool,
) -> None:
    """Write a Pulumi project of your own into FOLDER, and set it up for `pulumi up`.

    It installs the packages, makes the stacks dev and prod, and stores HCLOUD_TOKEN in them as a secret. On a terminal,
    it asks for what the flags leave open. It orders nothing, and overwrites no file.
    """
    if old_config and any(flag is not None for flag in (location, server_type, workers)):
        raise click.UsageError("--from takes the location, the server types and the workers from its file.")
    if var_files and not old_config:
        raise click.UsageError("--var-file goes with --from kube.tf.")

    from .create import create_project
    from .questions import Flags

    flags = Flags(name, location, server_type, workers, ssh_keys, yes, bucket, domain, email, sets_up=not no_setup)
    create_project(folder, flags, old_config=old_config, var_files=var_files, settings_file=settings, source=source)
