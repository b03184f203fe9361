"""A preview, an `up` and a look for drift, with nobody at a terminal."""

import click

from ..commands.health import require_health
from ..commands.status import show_status
from ..messages import CommandError
from ..stack.cluster import StoredCluster
from ..stack.pulumi_cli import Stack
from .github import GitHub
from .summary import Summary


def summarize(stack: Stack, *flags: str) -> tuple[Summary, str | None]:
    """Returns the summary of a preview, and Pulumi's own words if it has failed. Those are for the log alone."""
    name = stack.name or stack.pulumi("stack", "--show-name").strip()
    document, failure = stack.try_preview({}, *flags)
    return Summary.of(name, document, has_failed=failure is not None), failure


def preview(stack: Stack, pull_request: int | None) -> None:
    github = GitHub.of_this_job() if pull_request else None
    summary, failure = summarize(stack)
    click.echo(text := summary.markdown())
    if github and pull_request:
        github.comment(pull_request, f"preview {stack.folder or '.'} {summary.stack}", text)
    if failure:
        raise CommandError(f"`pulumi preview` failed:\n{failure}")


def up(stack: Stack, *, check: bool, approved_for: str | None) -> None:
    # GitHub makes an environment that does not exist by itself, with no reviewer, and then lets every job pass.
    if approved_for is not None and not GitHub.of_this_job().is_approved(approved_for):
        raise CommandError(
            f"nothing was changed, as nobody has approved this run for the environment {approved_for}. Give it "
            "required reviewers under Settings > Environments, or start the workflow by hand under Actions."
        )
    if stack.up(["--yes"], {}):
        raise CommandError("`pulumi up` has failed, as the lines above say.")
    if check:
        require_health(StoredCluster(stack))


def look_for_drift(stack: Stack) -> None:
    if not stack.resources:
        click.echo("The stack has no resources, so there is nothing to compare.")
        return
    summary, failure = summarize(stack, "--refresh")
    click.echo(summary.markdown())
    findings = [f"`pulumi preview --refresh` failed:\n{failure}"] if failure else []
    if summary.changes and not failure:
        findings.append(
            "what runs differs from the stack's file. Put there what should stay, and then run: "
            + stack.pulumi_command("up", "--refresh")
        )
    # Pulumi sees neither what others have added, nor whether the cluster serves.
    if show_status(StoredCluster(stack), as_json=False):
        findings.append("`status` has found a problem, or could not ask.")
    if findings:
        raise CommandError("\nAlso, ".join(findings))
