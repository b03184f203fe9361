"""The settings of the new project's stacks, and the library's checks of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ...common.mappings import merged
from ...common.names import camel_case
from ...engine.environment import read_file
from ...errors import Problem, refuse
from ...hetzner.api.catalogue import Catalogue
from ...settings.checks import check_cluster
from ...settings.checks.traffic import BALANCER_LIMITS
from ...settings.model import Ingress, Settings
from ...settings.pools import plan_pools
from ...settings.values.fields import NETWORK_ZONES
from ...settings.values.reading import as_list
from .bucket import ANY_KEYS, BucketAddress
from .stock import not_sold
from .telling import Paragraph


class Answers(NamedTuple):
    name: str
    location: str
    server_type: str | None
    workers: int


@dataclass(frozen=True)
class NewStack:
    project: str
    name: str
    purpose: str
    settings: Mapping[str, Any]
    notes: Sequence[Paragraph] = ()  # They are printed, and kept in the stack file.
    awaits_bucket_keys: bool = False
    sample_host: str | None = None  # The DNS name of its sample page.

    @property
    def cluster_name(self) -> str:
        """Returns a name that holds the project's, so that two projects' servers and contexts can be told apart."""
        return f"{self.project}-{self.name}"

    def with_settings(self, further: Mapping[str, Any]) -> Self:
        return replace(self, settings=merged(self.settings, further))

    def with_bucket(self, bucket: BucketAddress, *, knows_its_keys: bool = False) -> Self:
        keys = [
            f"pulumi config set --stack {self.name} --secret --path backups.s3.{camel_case(key)}" for key in ANY_KEYS
        ]
        text = f"Before the first `up` of {self.name}, give it the keys of its bucket. Each `set` asks for one:"
        note = Paragraph(text, commands=[f"pulumi stack select --create {self.name}", *keys])
        notes = self.notes if knows_its_keys else [*self.notes, note]
        return replace(self.with_settings(bucket.settings), notes=notes, awaits_bucket_keys=True)

    def with_ssh_keys(self, keys: Sequence[str]) -> Self:
        ssh = self.settings.get("ssh", {})
        if not (keys and isinstance(ssh, Mapping)):
            return self
        others = [key for key in as_list(ssh.get("authorized_keys", [])) if key not in keys]
        return self.with_settings({"ssh": {"authorized_keys": [*others, *keys]}})

    def parsed(self) -> Settings:
        return Settings.parse(self._as_it_will_be, read_file)

    def problems(self, catalogue: Catalogue | None) -> Iterator[Problem]:
        reading = Settings.read(self._as_it_will_be, read_file)
        yield from check_cluster(self.cluster_name, reading, plan_pools(reading.settings))
        if self.sample_host and not (reading.problems or _can_serve_a_page(reading.settings)):
            yield Problem(
                "--domain", "needs Traefik at a public address, and the issuer of cert-manager. Leave it out."
            )
        if catalogue and reading.dropped.isdisjoint(["location", "locations"]):
            yield from not_sold(reading.settings, catalogue)

    @property
    def _as_it_will_be(self) -> Any:
        return merged({"backups": {"s3": ANY_KEYS}} if self.awaits_bucket_keys else {}, self.settings)


def new_stacks(answers: Answers, catalogue: Catalogue | None) -> list[NewStack]:
    typed = {"server_type": answers.server_type} if answers.server_type else {}

    def nodes(count: int) -> dict[str, Any]:
        return {"count": count, **typed, "locations": _spread(answers, catalogue)}

    dev = {"location": answers.location, "control_plane": {"count": 1, **typed}, "protect": False}
    prod = {
        "location": answers.location,
        "control_plane": nodes(3),
        **({"node_pools": {"worker": nodes(answers.workers)}} if answers.workers else {}),
        "api": {"load_balancer": True},
        "ingress": {"load_balancer": True, "proxy_protocol": True, **_balancer_for(answers.workers)},
        "healing": {"enabled": True},
        "protect": True,
        "protect_at_hetzner": True,
    }
    return [
        NewStack(answers.name, "dev", "A cluster to try things on, whose control plane also runs the workloads.", dev),
        NewStack(
            answers.name, "prod", "A cluster that survives the loss of a server, behind two load balancers.", prod
        ),
    ]


def _can_serve_a_page(settings: Settings) -> bool:
    is_public = settings.ingress.load_balancer or not settings.network.private_nodes
    return is_public and settings.addons.traefik.enabled and bool(settings.addons.cert_manager.acme_email)


def _balancer_for(workers: int) -> dict[str, str]:
    """Returns a larger type than the default, if the default cannot take so many targets."""
    fit = [kind for kind, (targets, _) in BALANCER_LIMITS.items() if targets >= workers]
    return {"load_balancer_type": fit[0]} if fit and fit[0] != Ingress().load_balancer_type else {}


def _spread(answers: Answers, catalogue: Catalogue | None) -> list[str]:
    """Returns the chosen location, and the other locations of its network zone that have the server type in stock."""
    others = [
        location
        for location, zone in NETWORK_ZONES.items()
        if location != answers.location and zone == NETWORK_ZONES[answers.location]
        if not (catalogue and answers.server_type) or catalogue.is_in_stock(answers.server_type, location)
    ]
    return [answers.location, *others]


def refuse_bad_stacks(stacks: Sequence[NewStack], catalogue: Catalogue | None) -> None:
    found: dict[Problem, list[str]] = {}
    for stack in stacks:
        for problem in stack.problems(catalogue):
            found.setdefault(problem, []).append(stack.name)
    refuse(Problem(f"{path} ({', '.join(names)})", message) for (path, message), names in found.items())
