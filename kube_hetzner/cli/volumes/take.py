"""`volumes take`: a backup now, as the schedule would make it."""

from datetime import UTC, datetime

import click
from rich import filesize

from ...common.volume_backups import BACKUP_LABEL
from ...diagnosis.copies import explain, name_of
from ..messages import CommandError, say
from .velero import Velero


def take_backup(velero: Velero) -> None:
    velero.require_running()
    velero.require_bucket(velero.names.location)
    name = f"{velero.names.schedule}-{datetime.now(UTC):%Y%m%d%H%M%S}-taken"
    velero.start("Backup", name, velero.template())
    say(f"Taking {name}. It goes on in the cluster if you stop this command.")
    faults = velero.follow("Backup", name)

    claims, backup = velero.claims(), next(each for each in velero.backups() if each.name == name)
    lacking = claims.lacking_in(backup)
    if faults:
        not_copied = f" These claims were not copied: {', '.join(map(name_of, lacking))}." if lacking else ""
        raise CommandError(
            f"the backup {name} has failed: {explain(faults)}.{not_copied} Earlier backups are untouched."
        )
    click.echo(name)
    size = filesize.decimal(sum(each.size for each in backup.copies))
    say(f"It holds {len(backup.copies)} {'volume' if len(backup.copies) == 1 else 'volumes'}, with {size}.")
    if lacking:
        reasons = "".join(f"\n  {name_of(each)}: {claims.why_not_copied(each)}." for each in lacking)
        fix = f"Mount each in a running pod, or give it the label {BACKUP_LABEL}=false."
        raise CommandError(f"the backup lacks these claims:{reasons}\n{fix}")
