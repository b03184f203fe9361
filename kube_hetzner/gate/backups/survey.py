"""Gathers what the guards for backups need. The bucket is asked only in a run that installs or changes them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pulumi
from pulumi import Output

from ...addons.backups.location import bucket_of, folder_of, folder_prefix, holds_secrets
from ...addons.backups.password import stored_password
from ...common.volume_backups import RELEASE, VOLUMES_FOLDER
from ...engine.scope import Scope
from ...engine.sdk import has_engine, value_of
from ...engine.threads import in_thread
from ...s3.bucket import Bucket
from ...s3.errors import BucketError
from ...settings.model import S3, Settings

_MOVING = ("backups.s3.endpoint", "backups.s3.bucket", "backups.volumes.include_secrets")


@dataclass(frozen=True)
class OwnBucket:
    fault: BucketError | None = None
    has_backups: bool | None = None  # Of any of the cluster's generations.
    encrypts: bool | None = None  # Only an `up` finds that out, as it takes a write.


@dataclass(frozen=True)
class Source:
    """The folder of `restore_from`."""

    fault: BucketError | None = None
    is_own: bool = False
    has_backups: bool | None = None
    other_folders: Sequence[str] = ()
    takes_the_password: bool | None = None


@dataclass(frozen=True)
class BackupFacts:
    """What was not asked, or got no answer, is None."""

    has_stored_password: bool = False
    changes_password: bool = False
    is_new_place: bool = False  # This run installs Velero, or gives it another bucket or folder.
    leaves_its_bucket: bool = False
    own: OwnBucket = OwnBucket()
    source: Source = Source()


async def survey_backups(scope: Scope, owner: str, settings: Settings, changed: Collection[str]) -> BackupFacts:
    """`changed` are the paths of the settings that change."""
    volumes, s3, stored = settings.backups.volumes, settings.backups.s3, stored_password(scope)
    given = await value_of(Output.from_input(volumes.password))
    changes_password = None not in (stored, given) and stored != given
    is_new_place = scope.stored.get("Release", scope.name(RELEASE)) is None or any(each in _MOVING for each in changed)
    is_edited = volumes.enabled and (is_new_place or any(path.startswith("backups.") for path in changed))
    own, source = OwnBucket(), Source()
    if (is_edited or changes_password) and (bucket := await _reachable(s3, settings)):
        tries_encryption = is_edited and is_new_place and volumes.include_secrets and not pulumi.runtime.is_dry_run()
        own = await in_thread(lambda: _ask_own(bucket, folder_prefix(scope.cluster, owner), tries_encryption))
    if is_edited and (wanted := volumes.restore_from):
        folder, other = await value_of(Output.from_input(wanted.folder)), await _reachable(wanted.s3 or s3, settings)
        if folder == folder_of(scope.cluster, owner, settings):
            source = Source(is_own=True)
        elif folder and other:
            password = stored if volumes.password is None else given
            source = await in_thread(lambda: _ask_source(other, folder, password))
    leaves = any(path in ("backups.s3", *_MOVING[:2]) for path in changed)
    return BackupFacts(stored is not None, changes_password, is_new_place, leaves, own, source)


async def _reachable(s3: S3 | None, settings: Settings) -> Bucket | None:
    """Returns no bucket under Pulumi's mocks, and none in a preview if the same program may be about to create it."""
    if not (s3 and has_engine()) or (isinstance(s3.bucket, Output) and pulumi.runtime.is_dry_run()):
        return None
    return await value_of(bucket_of(s3, settings))


def _ask_own(bucket: Bucket, prefix: str, tries_encryption: bool) -> OwnBucket:
    from . import questions  # Its client is slow to import.

    try:
        has_backups = bool(questions.folders(bucket, prefix))
        return OwnBucket(has_backups=has_backups, encrypts=questions.encrypts(bucket) if tries_encryption else None)
    except BucketError as error:
        return OwnBucket(fault=error)


def _ask_source(bucket: Bucket, folder: str, password: str | None) -> Source:
    from . import questions

    try:
        if not (backups := questions.folders(bucket, f"{folder}/backups/")):
            return Source(has_backups=False, other_folders=questions.folders(bucket, f"{VOLUMES_FOLDER}/"))
        opens = questions.opens(bucket, backups[-3:], password) if password and holds_secrets(folder) else None
        return Source(has_backups=True, takes_the_password=opens)
    except BucketError as error:
        return Source(fault=error)
