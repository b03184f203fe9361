"""The commands, their arguments and their help.

Each imports its work only when it runs, so that `--help` and completion answer at once.
"""

from pathlib import Path

import click

from ..access.run_with import private_files, run
from .ci import ci
from .init import init
from .options import channels_option, json_option, on_a_cluster, stack_options, yes_option
from .stack.cluster import StoredCluster
from .stack.pulumi_cli import Stack


def _complete_node(context: click.Context, _: click.Parameter, start: str) -> list[str]:
    try:
        return [each.key for each in StoredCluster(context.ensure_object(Stack)).machines if each.key.startswith(start)]
    except click.ClickException:
        return []


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="kube-hetzner", message="kube-hetzner %(version)s")
@stack_options
def kube_hetzner() -> None:
    """Start a project for a k3s cluster on Hetzner Cloud, and look after the cluster.

    A NODE is POOL-INDEX, such as control-plane-0, or a node's full name.
    """


kube_hetzner.add_command(init)
kube_hetzner.add_command(ci)


@kube_hetzner.command()
@json_option
@on_a_cluster
def status(cluster: StoredCluster, as_json: bool) -> int:
    """Show the cluster, and how to repair each problem.

    It works while the API is down. It exits with 1 if there is a problem, or if Kubernetes could not be asked.
    """
    from .commands.status import show_status

    return show_status(cluster, as_json=as_json)


@kube_hetzner.command("exec")
@click.argument("command", nargs=-1, required=True)
@on_a_cluster
def execute(cluster: StoredCluster, command: tuple[str, ...]) -> int:
    """Run a command with KUBECONFIG set: exec -- kubectl get nodes."""
    with private_files(kubeconfig=cluster.stack.output("kubeconfig")) as folder:
        return run(command, KUBECONFIG=str(folder / "kubeconfig"))


@kube_hetzner.command()
@click.option("--merge", is_flag=True, help="Add or update this cluster's context in your kubeconfig instead.")
@click.option("--user", metavar="NAME", help="Make a login for this person instead, which expires.")
@click.option(
    "--role", type=click.Choice(["view", "edit", "admin"], case_sensitive=False), help="What the person may do."
)
@click.option("--namespace", help="The only namespace in which the role holds. Default: the whole cluster.")
@click.option("--for", "duration", metavar="DURATION", help="How long the login lasts, from 10m to 720h. Default: 8h.")
@on_a_cluster
def kubeconfig(
    cluster: StoredCluster, merge: bool, user: str | None, role: str | None, namespace: str | None, duration: str | None
) -> None:
    """Print the administrator's kubeconfig, or a new one for a person. Either is a secret."""
    # An empty variable in a script must not yield the administrator's.
    if any(each is not None for each in (user, role, namespace, duration)):
        if user is None or role is None or merge:
            raise click.UsageError("A person's login needs --user and --role, and takes no --merge.")
        from .logins.commands import print_login

        print_login(
            cluster.stack, user=user, role=role, namespace=namespace, duration="8h" if duration is None else duration
        )
        return
    text = cluster.stack.output("kubeconfig")
    if merge:
        from .commands.merge import backend_of, merge_kubeconfig

        click.echo(merge_kubeconfig(text, cluster.stack.origin, backend_of(cluster.stack)))
    else:
        click.echo(text, nl=False)


@kube_hetzner.group()
@stack_options
def logins() -> None:
    """List and revoke the logins that `kubeconfig --user` has made."""


@logins.command("list")
@json_option
@on_a_cluster
def list_logins(cluster: StoredCluster, as_json: bool) -> None:
    """Show each login with its role and its end."""
    from .logins.commands import list_logins

    list_logins(cluster.stack, as_json=as_json)


@logins.command()
@click.argument("login", metavar="NAME")
@on_a_cluster
def revoke(cluster: StoredCluster, login: str) -> None:
    """End a login at once. NAME is a login, or a user for all of theirs."""
    from .logins.commands import revoke_logins

    revoke_logins(cluster.stack, login)


@kube_hetzner.command()
@click.argument("node", shell_complete=_complete_node)
@click.argument("command", nargs=-1)
@on_a_cluster
def ssh(cluster: StoredCluster, node: str, command: tuple[str, ...]) -> int:
    """Log in to a node, with its host key verified."""
    from .commands.login import log_in

    return log_in(cluster, node, command)


@kube_hetzner.command()
@click.argument("node", shell_complete=_complete_node)
@click.option("-f", "--follow", is_flag=True, help="Go on printing new lines.")
@click.option("-n", "--lines", type=click.IntRange(min=0), default=200, show_default=True, help="How many to show.")
@on_a_cluster
def logs(cluster: StoredCluster, node: str, follow: bool, lines: int) -> int:
    """Show k3s's journal on a node."""
    from .commands.login import show_logs

    return show_logs(cluster, node, follow=follow, lines=lines)


@kube_hetzner.command()
@click.argument("nodes", metavar="[NODE]...", nargs=-1, shell_complete=_complete_node)
@click.option("--outdated", is_flag=True, help="Apply a new image or server type instead, a few servers in each `up`.")
@click.option(
    "--at-a-time", type=click.IntRange(1, 100), metavar="SERVERS", help="How many, with --outdated. Default: 2."
)
@yes_option
@on_a_cluster
def replace(cluster: StoredCluster, nodes: tuple[str, ...], outdated: bool, at_a_time: int | None, yes: bool) -> int:
    """Give a live, dead or deleted node a new server.

    It runs `pulumi up`, which shows a preview and asks. Given nodes, it stops if the stack has other edits.
    """
    if bool(nodes) == outdated or (nodes and at_a_time):
        raise click.UsageError("Name the nodes to replace, or give --outdated, and not both.")
    if outdated:
        from .commands.replace_outdated import replace_outdated

        return replace_outdated(cluster, at_a_time=at_a_time or 2, yes=yes)
    from .commands.replace import replace_nodes

    return replace_nodes(cluster, nodes, yes=yes)


@kube_hetzner.command()
@click.option("--to", metavar="VERSION", help="A minor version or an exact release. Default: k3s's stable minor.")
@click.option("--plan", "only_plan", is_flag=True, help="Only print the steps.")
@channels_option
@yes_option
@on_a_cluster
def upgrade(cluster: StoredCluster, to: str | None, only_plan: bool, channels: str, yes: bool) -> None:
    """Upgrade k3s: to its newest patch, and then one minor at a time.

    Each step writes k3s_version into the stack's settings, and runs `pulumi up`. After an interruption, run it again.
    """
    from .upgrade.command import upgrade

    upgrade(cluster, to=to, channels=channels, only_plan=only_plan, yes=yes)


@kube_hetzner.command()
@click.argument("nodes", metavar="[NODE]...", nargs=-1, shell_complete=_complete_node)
@click.option("--all", "everything", is_flag=True, help="Reboot every node that answers, the control planes last.")
@click.option(
    "--drain-timeout",
    type=click.IntRange(1, 3000),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each node's pods to leave.",
)
@click.option("--force", is_flag=True, help="Reboot a node that could not be drained. It never overrides the quorum.")
@click.option("-y", "--yes", is_flag=True, help="Reset a server that does not answer without asking first.")
@on_a_cluster
def reboot(
    cluster: StoredCluster, nodes: tuple[str, ...], everything: bool, drain_timeout: int, force: bool, yes: bool
) -> None:
    """Drain, reboot and uncordon nodes, one at a time.

    It refuses what would cost etcd its quorum. A server that is off is powered on, and one that hangs is reset.
    It asks first if only SSH says that the server hangs.
    """
    if bool(nodes) == everything:
        raise click.UsageError("Name the nodes to reboot, or give --all, and not both.")
    from .commands.reboot import reboot_nodes

    reboot_nodes(cluster, nodes, drain_timeout=drain_timeout, force=force, yes=yes)


@kube_hetzner.command()
@click.option(
    "--survivor",
    metavar="NODE",
    shell_complete=_complete_node,
    help="The control plane to keep. Default: the one with the newest data.",
)
@click.option(
    "--stays-off",
    metavar="HOST",
    multiple=True,
    shell_complete=_complete_node,
    help="A silent host of a K3sBootstrap that you keep off until it is installed afresh. Repeat it for each.",
)
@yes_option
@on_a_cluster
def recover(cluster: StoredCluster, survivor: str | None, stays_off: tuple[str, ...], yes: bool) -> None:
    """Bring etcd back after it has lost its quorum.

    One control plane becomes the only member, and the others are fenced. One `pulumi up` then restores their number.
    """
    from .commands.recover import recover

    recover(cluster, survivor=survivor, stays_off=stays_off, yes=yes)


@kube_hetzner.group()
@stack_options
def snapshots() -> None:
    """List, take and download snapshots of etcd."""


@snapshots.command("list")
@json_option
@on_a_cluster
def list_them(cluster: StoredCluster, as_json: bool) -> None:
    """List those on the control planes and in the bucket, the newest last."""
    from .commands.snapshots import list_snapshots

    list_snapshots(cluster, as_json=as_json)


@snapshots.command()
@on_a_cluster
def take(cluster: StoredCluster) -> None:
    """Take one on each control plane, and see that it reaches the bucket."""
    from .commands.snapshots import take_snapshots

    take_snapshots(cluster)


@snapshots.command()
@click.argument("snapshot", metavar="[NAME]", required=False)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="The file or folder to save it in. Default: this folder."
)
@on_a_cluster
def download(cluster: StoredCluster, snapshot: str | None, output: Path | None) -> None:
    """Save the snapshot NAME, or the newest, as a file."""
    from .commands.snapshots import download_snapshot

    download_snapshot(cluster, snapshot, output)


@kube_hetzner.group()
@stack_options
def volumes() -> None:
    """List, take and restore backups of volumes, or import another cluster's volumes."""


@volumes.command("list")
@click.option("--backups", is_flag=True, help="List the backups instead, the newest last.")
@json_option
@on_a_cluster
def list_volumes(cluster: StoredCluster, backups: bool, as_json: bool) -> None:
    """Show each claim with its size and its last good copy, including the claims that are gone."""
    from .volumes.listing import list_backups, list_claims
    from .volumes.velero import Velero

    (list_backups if backups else list_claims)(Velero.of(cluster.stack), as_json=as_json)


@volumes.command("take")
@on_a_cluster
def take_volumes(cluster: StoredCluster) -> None:
    """Make a backup now. It exits with 1 if any part fails, or if a claim was not copied."""
    from .volumes.take import take_backup
    from .volumes.velero import Velero

    take_backup(Velero.of(cluster.stack))


@volumes.command()
@click.argument("namespace")
@click.option("--as", "target", metavar="NAME", help="Restore into this namespace instead, and leave the original.")
@click.option("--backup", metavar="NAME", help="The backup. Default: the newest good one with this namespace's data.")
@yes_option
@on_a_cluster
def restore(cluster: StoredCluster, namespace: str, target: str | None, backup: str | None, yes: bool) -> None:
    """Bring back a namespace's objects and data.

    The data goes onto new volumes, which take the place of any present ones only once it is whole. After an
    interruption, run it again.
    """
    from .volumes.restore import restore_namespace
    from .volumes.velero import Velero

    restore_namespace(Velero.of(cluster.stack), namespace, target or namespace, backup, yes=yes)


@volumes.command("import")
@click.argument("claims", metavar="[NAMESPACE[/CLAIM]]...", nargs=-1)
@click.option(
    "--from",
    "old_kubeconfig",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The old cluster's kubeconfig.",
)
@click.option("--context", metavar="NAME", help="The old cluster's context in that file. Default: its current one.")
@yes_option
@on_a_cluster
def import_volumes(
    cluster: StoredCluster, claims: tuple[str, ...], old_kubeconfig: Path, context: str | None, yes: bool
) -> None:
    """Bring another cluster's Hetzner volumes over, as claims with the same names. It needs kubectl.

    It takes all of them, unless you name namespaces or claims. It refuses a volume that is still in use, and deletes
    nothing. After an interruption, run it again.
    """
    from .importing.command import import_volumes
    from .importing.old_cluster import SourceCluster

    import_volumes(cluster, SourceCluster(old_kubeconfig, context), claims, yes=yes)


@kube_hetzner.group()
@stack_options
def alerts() -> None:
    """Try the alerts, or silence them."""


@alerts.command("test")
@on_a_cluster
def send_a_test(cluster: StoredCluster) -> None:
    """Have a control plane send an alert and call the heartbeat. It exits with 1 if either fails."""
    from .commands.alerts import send_a_test

    send_a_test(cluster)


@alerts.command()
@click.argument("duration")
@on_a_cluster
def silence(cluster: StoredCluster, duration: str) -> None:
    """Send no alerts for a DURATION such as 30m or 2h. With 0, send them again.

    Healing and the heartbeat go on. A problem that outlasts the silence is sent then.
    """
    from .commands.alerts import silence

    silence(cluster, duration)


@kube_hetzner.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), default=3000, show_default=True, help="The port on this machine."
)
@on_a_cluster
def grafana(cluster: StoredCluster, port: int) -> int:
    """Forward a port to Grafana, and print its login. It needs kubectl."""
    from .commands.grafana import open_grafana

    return open_grafana(cluster, port)
