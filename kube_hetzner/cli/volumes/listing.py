"""`volumes list`: the claims with their last good copies, or the backups."""

from datetime import UTC, datetime
from typing import Any

from rich import filesize

from ...diagnosis.copies import name_of
from ..messages import in_words, say
from ..output import print_json, print_table, table
from .velero import Velero


def list_claims(velero: Velero, *, as_json: bool) -> None:
    rows = _claims(velero)
    if as_json:
        return print_json(rows)
    if not rows:
        return say("The cluster has no claim, and no backup holds one.")
    listing, now = table("CLAIM", "SIZE", "LAST GOOD COPY", "DATA", "BACKUP", "NOTE"), datetime.now(UTC)
    for row in rows:
        copy = ["none", "-", "-"]
        if row["backup"]:
            copy = [f"{in_words(now - row['taken'])} ago", filesize.decimal(row["bytes"]), row["backup"]]
        listing.add_row(row["claim"], row["size"] or "-", *copy, row["note"] or "")
    return print_table(listing)


def _claims(velero: Velero) -> list[dict[str, Any]]:
    velero.await_source()
    claims, good = velero.claims(), [each for each in velero.backups() if each.is_good]
    copies = {
        f"{copy.namespace}/{copy.claim}": {"backup": backup.name, "taken": backup.taken, "bytes": copy.size}
        for backup in reversed(good)
        for copy in backup.copies
        if copy.claim
    }
    present = {name_of(each): {"size": None, "note": "has no volume"} for each in claims.all if name_of(each) in copies}
    for claim in claims.with_data():
        note = None if claims.is_in_use(claim) else "no running pod mounts it"
        size = claim["status"]["capacity"]["storage"]
        present[name_of(claim)] = {"size": size, "note": note if claims.is_wanted(claim) else "left out of backups"}
    gone, no_copy = {"size": None, "note": "not in the cluster"}, dict.fromkeys(["backup", "taken", "bytes"])
    return [
        {"claim": name, **present.get(name, gone), **copies.get(name, no_copy)} for name in sorted({*present, *copies})
    ]


def list_backups(velero: Velero, *, as_json: bool) -> None:
    velero.await_source()
    rows: list[dict[str, Any]] = [
        {
            "name": each.name,
            "taken": each.taken,
            "state": "good" if each.is_good else "failed" if each.has_ended else "running",
            "bytes": sum(copy.size for copy in each.copies),
            "namespaces": sorted({copy.namespace for copy in each.copies}),
        }
        for each in reversed(velero.backups())
    ]
    if as_json:
        return print_json(rows)
    if not rows:
        return say(f"There is no backup yet. Take one with `{velero.stack.our_command('volumes', 'take')}`.")
    listing, now = table("BACKUP", "AGE", "STATE", "DATA", "VOLUMES OF"), datetime.now(UTC)
    for row in rows:
        age, size = in_words(now - row["taken"]), filesize.decimal(row["bytes"])
        listing.add_row(row["name"], age, row["state"], size, ", ".join(row["namespaces"]) or "-")
    return print_table(listing)
