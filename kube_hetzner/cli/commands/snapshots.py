"""`snapshots`: etcd's snapshots, on the control planes and in the bucket."""

import contextlib
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import click
from rich import filesize, progress
from rich.console import Console

from ...common.background import in_background
from ...inspection.answers import Inspection, Snapshot
from ...inspection.machines import ClusterMachine
from ...s3.errors import BucketError
from ..messages import CommandError, in_words, say
from ..output import print_json, print_table, table
from ..stack.cluster import StoredCluster
from ..stack.ssh import ClusterSsh, NoSshAnswer, open_ssh
from ..survey.bucket import SnapshotBucket
from ..survey.gathering import QUICK, inspect

CHUNK_BYTES = 1 << 20


class Copy(NamedTuple):
    snapshot: Snapshot
    place: SnapshotBucket | ClusterMachine

    @property
    def place_name(self) -> str:
        return "bucket" if isinstance(self.place, SnapshotBucket) else self.place.key


def list_snapshots(cluster: StoredCluster, *, as_json: bool) -> None:
    with _ssh_if_built(cluster) as ssh:
        copies = _find_copies(cluster, ssh)
    by_name: dict[str, dict[str, Any]] = {}
    for copy in copies:
        row = by_name.setdefault(copy.snapshot.name, {**copy.snapshot._asdict(), "places": []})
        row["places"].append(copy.place_name)
    rows = sorted(by_name.values(), key=lambda row: row["taken"])
    if as_json:
        return print_json(rows)
    if not rows:
        return say(f"There is no snapshot yet. Take one with `{cluster.stack.our_command('snapshots', 'take')}`.")
    listing, now = table("NAME", "AGE", "SIZE", "WHERE"), datetime.now(UTC)
    for row in rows:
        listing.add_row(
            row["name"], in_words(now - row["taken"]), filesize.decimal(row["size"]), ", ".join(row["places"])
        )
    return print_table(listing)


def take_snapshots(cluster: StoredCluster) -> None:
    """Takes a snapshot on each control plane that answers, which k3s also uploads. A failure does not stop the rest."""
    failures = []
    with open_ssh(cluster.stack) as ssh:
        answering = _inspect_control_planes(cluster, ssh)
        ready = [machine for machine, inspection in answering.items() if inspection.is_ready]
        if not ready:
            raise CommandError("no control plane is ready, so no snapshot was taken. `kube-hetzner status` says why.")
        for machine in (each for each in answering if each not in ready):
            say(f"Leaving out {machine.key}, which is not ready.")
        for machine in ready:
            try:
                click.echo(ssh.run(machine, "snapshot", failure="Repair that, and try again.").splitlines()[-1])
            except CommandError as error:
                failures.append(error)
    if failures:
        raise failures[0]


def download_snapshot(cluster: StoredCluster, name: str | None, target: Path | None) -> None:
    with _ssh_if_built(cluster) as ssh:
        copy = _choose(cluster, _find_copies(cluster, ssh), name)
        file_name = Path(copy.snapshot.name).name
        file = (target / file_name if target.is_dir() else target) if target else Path(file_name)
        if file.exists():
            raise CommandError(f"{file} exists, and is not overwritten. Name another file with --output.")
        say(f"Downloading {copy.snapshot.name} from {copy.place_name}.")
        save(_read(cluster, ssh, copy), copy.snapshot.size, file)
    click.echo(file)
    say("It holds the cluster's Secrets and keys, encrypted with the output k3s_token. Keep that too.")
    say(f"To restore it in a new stack:\n  pulumi config set --path restore.file {shlex.quote(str(file.absolute()))}")


def _ssh_if_built(cluster: StoredCluster) -> contextlib.AbstractContextManager[ClusterSsh | None]:
    """Opens SSH if the stack has machines. A new or destroyed stack has none, and may still name a bucket."""
    return open_ssh(cluster.stack) if cluster.stack.optional_output("nodes") else contextlib.nullcontext()


def _find_copies(cluster: StoredCluster, ssh: ClusterSsh | None) -> list[Copy]:
    """Returns every copy of a snapshot, the bucket's first. It fails only if no place could be asked."""
    bucket = (SnapshotBucket.of_cluster(cluster) if ssh else None) or SnapshotBucket.of_configuration(
        cluster.stack.configuration()
    )
    if not (ssh or bucket):
        raise CommandError("the stack has no cluster, and names no bucket. Set backups.s3, or use --stack or --prefix.")
    answering = _inspect_control_planes(cluster, ssh) if ssh else {}
    copies = [Copy(each, machine) for machine, inspection in answering.items() for each in inspection.snapshots]
    if not (answering or bucket):
        raise CommandError("no control plane answers, and there is no bucket. `kube-hetzner status` says why.")
    try:
        return [*(Copy(each, bucket) for each in bucket.snapshots()), *copies] if bucket else copies
    except BucketError as error:
        if not answering:
            raise
        say(f"Leaving out the bucket: {error.message}")
        return copies


def _inspect_control_planes(cluster: StoredCluster, ssh: ClusterSsh) -> dict[ClusterMachine, Inspection]:
    patience = QUICK._replace(in_all=30)
    asked = {machine: in_background(inspect, cluster, ssh, machine, patience) for machine in cluster.control_planes}
    answers = {}
    for machine, answer in asked.items():
        try:
            answers[machine] = answer.result()
        except NoSshAnswer as error:
            say(f"Leaving out {machine.key}, which does not answer: {error.reason}")
    return answers


def _choose(cluster: StoredCluster, copies: Sequence[Copy], name: str | None) -> Copy:
    """Returns the named snapshot, or else this cluster's newest. Other clusters may share the bucket's folder."""
    if name:
        candidates = [copy for copy in copies if copy.snapshot.name == name]
    elif cluster.stack.optional_output("nodes"):
        own = [
            copy for copy in copies if isinstance(copy.place, ClusterMachine) or cluster.has_taken(copy.snapshot.name)
        ]
        candidates = sorted(own, key=lambda copy: copy.snapshot.taken, reverse=True)
    else:
        candidates = []
    if not candidates:
        what = f"snapshot {name}" if name else "snapshot of this cluster"
        raise CommandError(f"there is no {what}. Name one from `{cluster.stack.our_command('snapshots', 'list')}`.")
    return candidates[0]


def _read(cluster: StoredCluster, ssh: ClusterSsh | None, copy: Copy) -> Iterator[bytes]:
    if isinstance(copy.place, SnapshotBucket):
        yield from copy.place.read(copy.snapshot.name)
        return
    assert ssh
    command = ssh.unattended(copy.place, "cat", "--", f"{cluster.snapshot_folder}/{copy.snapshot.name}")
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout
        while chunk := process.stdout.read(CHUNK_BYTES):
            yield chunk


def save(chunks: Iterator[bytes], size: int, file: Path) -> None:
    """Writes a private file, which appears only when it is whole."""
    bar = progress.Progress(
        progress.BarColumn(), progress.DownloadColumn(), console=Console(stderr=True), disable=not sys.stderr.isatty()
    )
    with tempfile.TemporaryDirectory(dir=file.parent) as folder, bar:
        draft, task = Path(folder, file.name), bar.add_task("", total=size)
        draft.touch(0o600)
        with draft.open("wb") as output:
            for chunk in chunks:
                bar.advance(task, output.write(chunk))
        if (received := draft.stat().st_size) != size:
            raise CommandError(f"{received} bytes arrived of a snapshot of {size}, so nothing was saved. Try again.")
        draft.rename(file)
