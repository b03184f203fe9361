"""Proposes the newest patch of k3s, as an edit of the stacks' files. A new minor is left to `kube-hetzner upgrade`."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import click

from ...lifecycle.versions import minor, needed_for_etcd, order
from ..messages import CommandError, say
from ..stack.cluster import StoredCluster
from ..stack.pulumi_cli import Stack
from ..upgrade.channels import Releases, read_releases
from ..upgrade.version_setting import VersionSetting
from .github import GitHub
from .jobs import summarize


def propose_patches(stacks: Sequence[Stack], channels: str, *, pull_request: bool) -> None:
    github, releases = GitHub.of_this_job() if pull_request else None, read_releases(channels)
    patches = [patch for stack in stacks if (patch := _write_patch(stack, releases))]
    if not patches:
        click.echo("There is no patch to propose.")
        return
    versions, text = sorted({version for version, _ in patches}, key=order), "\n".join(each for _, each in patches)
    click.echo(text)
    if not github:
        return
    branch = f"kube-hetzner/k3s-{'-'.join(versions).replace('+', '-')}"
    if earlier := github.pull_request_from(branch):
        click.echo(f"This has been proposed already: {earlier}")
    else:
        title = f"Upgrade k3s to {' and '.join(versions)}"
        click.echo(f"Opened {github.propose(branch, _edited_stack_files(stacks[0].folder), title=title, text=text)}")


def _write_patch(stack: Stack, releases: Releases) -> tuple[str, str] | None:
    """Returns the version that the stack's file now names, and its preview. It returns None if there is no edit."""
    if not stack.resources:
        return None
    cluster = StoredCluster(stack)
    setting, running = VersionSetting(cluster), cluster.version
    newest = releases.newest.get(minor(running), running)
    version = needed_for_etcd(running, newest) or newest
    if order(version) <= max(order(running), order(setting.version or running)):
        return None
    if not setting.is_read():
        say(f"{cluster.name} can go to {version}. Its version is in your program's code, so set k3s_version there.")
        return None
    with setting.trying(version):  # What the gate refuses must not stay in the stack's file.
        summary, failure = summarize(stack)
        if failure:
            raise CommandError(f"{cluster.name} cannot go to {version}, as `pulumi preview` failed:\n{failure}")
    return version, summary.markdown()


def _edited_stack_files(folder: str | None) -> dict[str, str]:
    """Returns their texts, by their paths in the repository. Nothing else that the job has written is committed."""

    def git(*arguments: str) -> str:
        result = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, encoding="utf-8")
        if result.returncode:
            raise CommandError(f"`git {arguments[0]}` failed: {result.stderr.strip()}")
        return result.stdout

    root = Path(git("rev-parse", "--show-toplevel").removesuffix("\n"))
    paths = git("diff", "--name-only", "-z", "--", ":(top,glob)**/Pulumi.*.y*ml").split("\0")[:-1]
    if not paths:
        raise CommandError("the stacks' files are not in the repository. Commit them.")
    return {path: (root / path).read_bytes().decode() for path in paths}
