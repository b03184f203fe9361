"""A k3s cluster on Hetzner Cloud: settings and the gate, then machines, k3s, access and add-ons."""

import dataclasses
from collections.abc import Collection
from typing import Self

import pulumi
from pulumi import Output, ResourceOptions

from ..access.connection import in_cluster, workload_provider
from ..addons.backups.install import VolumeBackupSetup
from ..addons.charts.context import AddonContext
from ..addons.helm.installer import Installer
from ..addons.install import install_addons, install_node_addons
from ..addons.user.charts import install_user_charts
from ..addons.user.manifests import Providers, apply_manifests
from ..addons.watch.install import install_watch, is_or_was_watched
from ..addons.watch.pauses import PauseForUp
from ..engine.outputs import resolved, start_registrations
from ..engine.scope import Scope
from ..engine.state_reader import StateReader
from ..gate.contents.takeovers import origins_of
from ..gate.passing import pass_cluster
from ..hetzner.api.client import HetznerClient
from ..hetzner.api.provider import given_provider, hetzner_provider
from ..hetzner.blueprint import blueprint_of
from ..hetzner.directing import direct_api_traffic, direct_ingress_traffic, finish_ingress
from ..hetzner.generation import commit_generation
from ..hetzner.infrastructure import finish_members, make_infrastructure
from ..hetzner.lineage import mark_snapshot_source
from ..hetzner.project import keep_owner, open_project, owner_id
from ..hetzner.servers.autoscaling import running_servers
from ..k3s.phases.control_planes import update_control_planes
from ..k3s.phases.founding import found_cluster
from ..k3s.phases.members import reconcile_members
from ..k3s.phases.preparation import prepare_nodes
from ..k3s.phases.retirement import retire_earlier_keys
from ..k3s.phases.workers import update_workers
from ..preview.report import record_bill_and_addresses
from ..preview.settings_record import record_settings
from ..settings.args import K3sClusterArgs, Untyped
from ..state.names import BOOTSTRAP_TYPE, CLUSTER_TYPE
from .base import Cluster
from .from_config import note_stack_file, settings_from_config
from .preflight import preflight
from .stack_clusters import Entry, stack_clusters


class K3sCluster(Cluster):
    """Servers, k3s, and the Hetzner CCM, CSI driver and Traefik.

    With no arguments: one server that also runs workloads, and no load balancer.
    """

    def __init__(
        self, name: str, args: K3sClusterArgs | Untyped | None = None, opts: ResourceOptions | None = None
    ) -> None:
        provider = given_provider(opts)
        with stack_clusters().checking():
            settings, pools, token = preflight(name, args or {}, provider)

        # The gate: nothing is bought, changed or deleted unless this passes.
        reader, client = StateReader(name), HetznerClient.like(provider, token)
        with stack_clusters().checking():
            super().__init__(CLUSTER_TYPE, name, None, reader.options(opts))
            scope = Scope(name, self, stored=reader.read(self))
            owner = owner_id(scope)
            clearance = pass_cluster(scope.of_generation(settings.generation), client, owner, settings, pools)
        scope = dataclasses.replace(scope, stack_verdict=stack_clusters().verdict()).with_commands()
        kept_owner = keep_owner(scope, owner)
        stack_clusters().add(Entry(kept_owner, scope, settings))

        rebuilt = scope.of_generation(settings.generation)
        pause = PauseForUp(scope) if is_or_was_watched(rebuilt, settings) else None

        # The network, firewalls, servers and load balancers.
        provider = provider or hetzner_provider(scope, token, sum(pool.count for pool in pools))
        project = open_project(scope, provider, client, kept_owner, settings, clearance.plan.inventory)
        cloud = make_infrastructure(project, clearance.plan, clearance.review_order)
        blueprint = dataclasses.replace(blueprint_of(cloud), api_was_silent=clearance.api_was_silent)

        # k3s on those servers. From here on, a rebuild makes everything again.
        bootstrap = pulumi.ComponentResource(BOOTSTRAP_TYPE, name, None, ResourceOptions(parent=self))
        prepared = prepare_nodes(dataclasses.replace(rebuilt, parent=bootstrap), blueprint)
        founded = found_cluster(prepared)
        control_planes = update_control_planes(founded)
        api_directed = direct_api_traffic(cloud, blueprint.api_ip, control_planes)
        k3s = update_workers(founded, control_planes, api_directed)
        mark_snapshot_source(cloud.project, k3s.token)

        # The add-ons start while nodes still join. Unwanted nodes leave once others take their pods and traffic.
        installer, context = Installer(rebuilt, k3s), AddonContext.of(cloud, token)
        node_addons = install_node_addons(installer, settings, context, cloud.autoscaling)
        directed = direct_ingress_traffic(cloud, k3s, node_addons.needed_for_ingress)
        members = reconcile_members(k3s, after=[*node_addons.needed_by_nodes, *directed])
        backups = VolumeBackupSetup.of(scope, owner, settings)
        installed = install_addons(installer, settings.addons, context, node_addons, members, backups)
        addons = installed.done
        finish_members(cloud, members.step)
        ingress_services = finish_ingress(cloud, members.step, addons)
        autoscaled = running_servers(cloud.project, cloud.autoscaling, once=members.api_reachable)
        rotated = retire_earlier_keys(k3s, autoscaled, members)
        bootstrap.register_outputs({})

        # The user's own resources, charts and manifests come last.
        committed = commit_generation(cloud.project, after=[members.step, *addons])
        kubernetes = workload_provider(rebuilt, k3s, after=[members.api_reachable, *addons, *rotated, committed])
        options = in_cluster(kubernetes, k3s)
        wait = not settings.backups.volumes.restore_from  # Their pods can start only once their data is restored.
        charts = install_user_charts(rebuilt, k3s, settings.charts, options, clearance.taken_over, wait=wait)
        providers, facts = Providers(creating=options, adopting=lambda: installer.options), clearance.facts
        origins = origins_of(facts.edits, facts.contents) if facts else {}
        objects = apply_manifests(
            rebuilt,
            settings.manifests,
            providers,
            clearance.held_fields,
            origins,
            after=[kubernetes, *charts],
            wait=wait,
        )

        # Alerts and healing begin once there is a whole cluster to look after.
        releases, done = [*installed.releases, *charts], [kubernetes, *charts, *objects, *ingress_services]
        watch = install_watch(
            rebuilt, cloud, k3s, context.token, releases, backups.names if backups else None, after=done
        )

        # What the next run is compared with.
        record_settings(scope, settings, after=[kubernetes, *charts, *objects])
        record_bill_and_addresses(cloud, blueprint.api_ip)

        self._publish(k3s, kubernetes, ready_after=[*charts, *objects, *ingress_services, *watch])
        if pause:
            pause.hold_until(self.ready, k3s)
        self.ingress_ip = Output.from_input(cloud.ingress_ip)
        self.ingress_ipv6 = Output.from_input(cloud.ingress_ipv6)
        self.egress_ip = Output.from_input(cloud.egress_ip)
        self.network_id = cloud.network.id
        self.ssh_private_key = cloud.access.private_key
        self.volume_passphrase = cloud.volume_passphrase
        self.volume_backup_folder = Output.from_input(backups.folder if backups else None)
        self.volume_backup_password = Output.from_input(backups.password if backups else None)
        described = {machine.host.key: machine.description for machine in cloud.machines}
        self.nodes = resolved(described | {each.host.key: each.description for each in cloud.dedicated})
        self.register_outputs({})
        start_registrations()

    @classmethod
    def from_config(
        cls,
        name: str | None = None,
        args: K3sClusterArgs | Untyped | None = None,
        opts: ResourceOptions | None = None,
        *,
        own_keys: Collection[str] = (),
    ) -> Self:
        """Creates a cluster with the settings of the stack's configuration, and the settings in `args` beside them.

        Without a `name`, it takes the key `name`, or else the stack's. `own_keys` are keys of your own program that
        could be mistaken for settings.
        """
        with stack_clusters().checking():
            name, settings, is_empty = settings_from_config(name, args or {}, own_keys)
        if is_empty:
            checked = ResourceOptions(depends_on=[note_stack_file(name, is_empty=True)])
            return cls(name, settings, ResourceOptions.merge(opts, checked))
        cluster = cls(name, settings, opts)
        # Only past the gate, so that a first setting that the gate refuses can be undone.
        note_stack_file(name, is_empty=False)
        return cluster
