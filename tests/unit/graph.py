"""Runs a program on Pulumi's mocks, and keeps the resource graph that it registers."""

import asyncio
import contextlib
import contextvars
import dataclasses
import importlib.util
import logging
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import pulumi
from pulumi.runtime import mocks, rpc
from pulumi.runtime.settings import SETTINGS

from kube_hetzner import K3sCluster
from tests.archives import files_in
from tests.lab.hetzner.conditions import Conditions
from tests.lab.plugins.hcloud import server_type_outputs

TOKEN = "t" * 64
STASH = "pulumi:index:Stash"
STDOUT = {"prepare": "ssh-ed25519 HOSTKEY", "found": "c0ffee", "kubeconfig": "Q0E= Q0VSVA=="}

# As Pulumi's language host does. A program's error is raised once, and asyncio would repeat it for every output.
logging.getLogger("asyncio").setLevel(logging.CRITICAL)


@dataclass
class Registered:
    request: Any

    @property
    def inputs(self):
        return _revealed(rpc.deserialize_properties(self.request.object))

    def is_secret(self, field):
        return rpc.is_rpc_secret(rpc.deserialize_properties(self.request.object)[field])

    @property
    def files(self):
        return files_in(self.inputs["stdin"])


def _revealed(value):
    value = rpc.unwrap_rpc_secret(value)
    if isinstance(value, dict):
        return {key: _revealed(item) for key, item in value.items()}
    return [_revealed(item) for item in value] if isinstance(value, list) else value


class Graph(mocks.Mocks):
    def __init__(self, stashed=None, stdout=None, servers=None, conditions=None, state=None, contents=None):
        """`state` is the `checkpoint` of the run before this one. Unless `servers` are given, its servers run."""
        self.state, self.checkpoint, self.contents = state or [], [], contents
        stashed = {name_in(each): each["outputs"]["output"] for each in self.state if each["type"] == STASH} | (
            stashed or {}
        )
        running = running_in(self.state)
        self._servers, self._conditions = running if servers is None else list(servers), conditions or Conditions()
        self.ignoring = set()  # The resources that ignore changes of their inputs.
        self.resources, self.stashed, self._stdout = {}, stashed, STDOUT | (stdout or {})

    def __getitem__(self, key):
        """By the last part of its type, and its name."""
        [found] = [each for each in self.of(key[0]).values() if each.request.name == key[1]]
        return found

    def of(self, kind):
        return {r.request.name: r for r in self.resources.values() if r.request.type.rpartition(":")[2] == kind}

    def waits_for(self, resource):
        """The names of all that must be done first."""
        request = resource.request
        seen, todo = set(), [*request.dependencies, *filter(None, [request.provider.rpartition("::")[0]])]
        while todo:
            if (urn := todo.pop()) not in seen:
                seen.add(urn)
                request = self.resources[urn].request
                todo += [*request.dependencies, *filter(None, [request.provider.rpartition("::")[0]])]
        return {urn.rpartition("::")[2] for urn in seen}

    def new_resource(self, args):
        number, kind = sum(map(ord, args.name)) % 250, args.typ.rpartition(":")[2]
        extra = {
            "Server": {"name": f"{args.name}-abcdef0", "ipv4Address": f"203.0.113.{number}"},
            "ServerNetwork": {"ip": f"10.0.0.{number}", "macAddress": "86:00:00:00:00:01"},
            "LoadBalancer": {"ipv4": f"198.51.100.{number}", "ipv6": f"2001:db8::{number}"},
            "LoadBalancerNetwork": {"ip": "10.0.0.254"},
            "FloatingIp": {"ipAddress": f"198.18.0.{number}"},
            "PrimaryIp": {"ipAddress": "203.0.113.250"},
            "Command": {"stdout": self._stdout.get(args.name.rstrip("-0123456789").rpartition("-")[2], "")},
            "Secret": {"data": {"token": "dG9rZW4="}},
            "Release": {"status": {"revision": 1, "status": "deployed"}},
        }.get(kind, {})
        if kind == "Server" and "networks" in args.inputs:
            extra |= {"ipv4Address": "", "networks": [{"ip": f"10.0.0.{number}", "macAddress": "86:00:00:00:00:01"}]}
        if kind == "Stash":
            extra = {"output": self.stashed.setdefault(args.name, args.inputs["input"])}
            extra |= {"input": extra["output"]} if args.name in self.ignoring else {}
        return str(2**31 + number), args.inputs | extra

    def state_of(self, component):
        """The entries of a component and its children, as a state migration would get them."""
        name, found = component.pulumi_resource_name, {}
        for entry in self.state:
            is_root = (entry["type"], name_in(entry)) == (component.pulumi_resource_type, name)
            if is_root or entry.get("parent") in found or "parent" not in entry:
                found[entry["urn"]] = entry
        is_whole = not found or "parent" in next(iter(found.values()))
        return [*([] if is_whole else [{"urn": f"::{name}", "type": "component"}]), *found.values()]

    def call(self, args):
        """Earlier releases asked the provider."""
        return {
            "servers": [],
            "placementGroups": [],
            "serverTypes": [server_type_outputs(each) for each in self._conditions.catalogue("server_types")],
        }


def name_in(entry):
    return entry["urn"].rpartition("::")[2]


def running_in(state):
    """The servers of a state, as the gate's inventory has them."""
    return [_running(each) for each in state if each["type"].endswith(":Server")]


def _running(entry):
    given = {field: entry["inputs"][field] for field in ("labels", "location", "image")}
    named = {"id": int(entry["id"]), "name": entry["outputs"]["name"], "server_type": entry["inputs"]["serverType"]}
    return given | named | {"private_ips": ["10.0.0.2"], "primary_disk_size": 40}


def stash(name, value):
    """An entry for `state`."""
    return {"urn": f"::{name}", "type": STASH, "inputs": {"input": value}, "outputs": {"output": value}}


def _entry(request, response):
    return {
        "urn": response.urn,
        "type": request.type,
        "id": response.id,
        "parent": request.parent,
        "inputs": _revealed(rpc.deserialize_properties(request.object)),
        "outputs": _revealed(rpc.deserialize_properties(response.object)),
        "replacementTrigger": request.replacement_trigger.string_value or None,
        "protect": request.protect,
        "retainOnDelete": request.retainOnDelete,
    }


@contextlib.contextmanager
def _answering_the_gate(graph):
    """Gives the gate what Pulumi's mocks cannot: the state, the inventory and the contents. Old releases have none."""
    if not importlib.util.find_spec("kube_hetzner.gate"):
        yield
        return
    from kube_hetzner.gate.contents.survey import Contents
    from kube_hetzner.hetzner.api.catalogue import Catalogue
    from kube_hetzner.hetzner.planning.inventory import Server, take_inventory
    from kube_hetzner.state.stored import StoredState

    def read(_, component):
        entries = graph.state_of(component)
        return StoredState.from_checkpoint(entries, component.pulumi_resource_name) if entries else StoredState()

    async def inventory(client, owner, settings):
        asked = await take_inventory(client, owner, settings)
        if not asked.is_known:  # Without the stand-in API, the Floating IPs that the settings name exist and are free.
            free = {"id": 0, "home_location": {"network_zone": "eu-central"}, "labels": {}, "server": None}
            named = [front.floating_ip for front in (settings.api, settings.ingress)]
            asked = dataclasses.replace(asked, floating_ips=[free | {"ip": address} for address in named])
        catalogue = Catalogue.from_api(graph._conditions.catalogue("server_types"), asked.catalogue.pricing)
        return dataclasses.replace(
            asked, is_known=True, servers=[Server(**each) for each in graph._servers], catalogue=catalogue
        )

    async def survey(*_):
        return graph.contents or Contents()

    with (
        patch("kube_hetzner.gate.passing.survey", survey),
        patch("kube_hetzner.engine.state_reader.StateReader.read", read),
        patch("kube_hetzner.gate.passing.take_inventory", inventory),
    ):
        yield


def run(
    program, *, config=None, secret_keys=(), project="kube-hetzner", before_registering=None, afterwards=None, **options
):
    """`afterwards` is awaited with the graph once the program has ended, while its outputs can still be used."""
    graph = Graph(**options)

    class Monitor(mocks.MockMonitor):
        def RegisterResource(self, request):
            if before_registering:
                before_registering(graph, request)
            graph.ignoring |= {request.name} if request.ignoreChanges else set()
            response = super().RegisterResource(request)
            graph.resources[response.urn] = Registered(request)
            graph.checkpoint.append(_entry(request, response))
            return response

    async def main():
        SETTINGS.outputs.clear()  # What a failed program left waiting.
        SETTINGS.rpc_manager.clear()
        pulumi.runtime.set_mocks(graph, project=project, stack="test", monitor=Monitor(graph))
        pulumi.runtime.set_all_config(config or {}, list(secret_keys))
        await pulumi.runtime.stack.run_pulumi_func(lambda: setattr(graph, "result", program()))
        if afterwards:
            await afterwards(graph)

    with _answering_the_gate(graph):
        contextvars.Context().run(asyncio.run, main())
    return graph


def build(settings=None, **options):
    return run(lambda: K3sCluster("c", settings), **options)
