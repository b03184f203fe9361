"""Records in a DNS zone of the user's. The zone itself, and every record without our label, are left alone."""

import urllib.parse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pulumi_hcloud as hcloud
from pulumi import Input, Output, Resource, ResourceHookArgs, ResourceHookBinding

from ...engine.hooks import Hook, bind
from ...engine.scope import Scope
from ...engine.sdk import value_of
from ...settings.dns import relative_name
from ...settings.model import Settings
from ..api.cleanup import Cleanup
from ..api.client import HetznerClient
from ..api.rest import HetznerApi
from ..api.sweep import sweep_record
from ..project import Project

TTL_SECONDS = 60  # The least that Hetzner allows, so that a moved address is soon followed.


@dataclass(frozen=True)
class DnsZone:
    project: Project
    scope: Scope  # It has the provider for the zone's token.
    cleanup: Cleanup  # It has the zone's token too.
    name: str
    hooks: ResourceHookBinding | None

    def point(
        self, names: Sequence[str], ipv4: Input[str], ipv6: Input[str] | None, after: Sequence[Input[Resource]]
    ) -> list[Resource]:
        """Makes the records in turn, as each is an action on the same zone."""
        records: list[Resource] = []
        addresses = {"A": ipv4} | ({} if ipv6 is None else {"AAAA": ipv6})
        owner: Output[str] = self.project.when_ready(self.project.selector())
        for name in dict.fromkeys(names):
            relative = relative_name(name, self.name)
            for kind, address in addresses.items():
                # The provider deletes whatever record has this name and type by then, so a step of ours deletes it.
                sweep = self.cleanup.sweep_record(owner, _path(self.name, relative, kind), after=[*after, *records])
                options = self.scope.options(
                    depends_on=[*after, *records, sweep],
                    retain_on_delete=True,
                    delete_before_replace=True,  # A name and type can exist only once.
                    hooks=self.hooks,
                )
                records.append(
                    hcloud.ZoneRrset(
                        self.scope.name(f"{name}-{kind}"),
                        zone=self.name,
                        name=relative,
                        type=kind,
                        ttl=TTL_SECONDS,
                        records=[{"value": address}],
                        labels=self.project.labels(),
                        opts=options,
                    )
                )
        return records


def open_zone(project: Project, settings: Settings) -> DnsZone | None:
    if not settings.dns:
        return None
    client = zone_client(project.client, settings)

    async def clear_leftover(args: ResourceHookArgs) -> None:
        """Deletes our own record that is in the way: a killed `up` has not stored it, or it is being replaced."""
        assert args.new_inputs
        path = _path(args.new_inputs["zone"], args.new_inputs["name"], args.new_inputs["type"])
        owner = str(await value_of(project.selector()))
        await client.request(lambda api: sweep_record(api, owner, path))

    hooks = bind(Hook(project.scope.name("dns"), clear_leftover, ["before_create"]))
    # There is a provider of its own even for the cluster's token, since a change of provider would replace the records.
    provider = hcloud.Provider(project.scope.name("dns"), **client.access, opts=project.scope.options())
    scope = Scope(project.scope.cluster, project.scope.parent, [provider])
    return DnsZone(project, scope, Cleanup(project.scope, client), settings.dns.zone, hooks)


def _path(zone: str, name: str, kind: str) -> str:
    """Returns where Hetzner's API has a record. It names the step that deletes the record, so it must not change."""
    return f"zones/{zone}/rrsets/{name}/{kind}"


def read_records(api: HetznerApi, zone: str, name: str) -> list[dict[str, Any]]:
    """Returns the zone's records of every type for one full name."""
    query = urllib.parse.urlencode({"name": relative_name(name, zone), "per_page": 50})
    return list(api.call("GET", f"zones/{zone}/rrsets?{query}")["rrsets"])


def zone_client(client: HetznerClient, settings: Settings) -> HetznerClient:
    """Returns the cluster's own client, unless the zone has a token of its own."""
    if not settings.dns or settings.dns.hcloud_token is None:
        return client
    return HetznerClient(
        Output.secret(settings.dns.hcloud_token), client.access["endpoint"], setting="dns.hcloud_token"
    )
