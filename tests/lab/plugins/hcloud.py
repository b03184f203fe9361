"""The hcloud plugin: its HTTP client and look-ups. The resources are in `hcloud_resources`."""

import itertools
import os
import re
import time
from importlib.metadata import version

import requests
from pulumi.runtime import proto

from . import hcloud_resources
from .rpc import Failure, Provider, serve

# By Hetzner's Go client. The provider retries other refusals only where it says so.
RETRIES, ALWAYS_RETRIED = 5, ("conflict", "rate_limit_exceeded")


class ApiError(Failure):
    def __init__(self, error):
        super().__init__(f"{error['message']} ({error['code']})")
        self.code = error["code"]


class Api:
    def __init__(self, config):
        self._token = config.get("token") or os.environ.get("HCLOUD_TOKEN", "")
        self._endpoint = config.get("endpoint") or os.environ["HCLOUD_ENDPOINT"]
        amount, unit = re.fullmatch(r"(\d+)(ms|s)", config.get("pollInterval", "500ms")).groups()
        self._interval = int(amount) / (1000 if unit == "ms" else 1)
        self._growth = 1 if config.get("pollFunction") == "constant" else 2

    def call(self, method, path, body=None, *, tolerate=(), retry=()):
        if len(self._token) != 64:
            raise Failure("entered token is invalid (must be exactly 64 characters long)")
        headers = {"Authorization": f"Bearer {self._token}"}
        for tries in range(RETRIES + 1):
            reply = requests.request(method, f"{self._endpoint}/{path}", json=body, headers=headers, timeout=60)
            result = reply.json() if reply.content else {}
            if reply.ok or result["error"]["code"] not in (*ALWAYS_RETRIED, *retry) or tries == RETRIES:
                break
            time.sleep(2**tries)
        if not reply.ok and result["error"]["code"] not in tolerate:
            raise ApiError(result["error"])
        return result if reply.ok else {}

    def get(self, kind, id):
        return self.call("GET", f"{kind}/{id}", tolerate=["not_found"]).get(kind.rpartition("/")[2][:-1])

    def all(self, kind, query=""):
        found, page = [], 1
        while page:
            reply = self.call("GET", f"{kind}?per_page=50&page={page}&{query}")
            found, page = found + reply[kind], reply["meta"]["pagination"]["next_page"]
        return found

    def act(self, kind, id, action, body=None, *, tolerate=(), retry=()):
        self.wait(self.call("POST", f"{kind}/{id}/actions/{action}", body or {}, tolerate=tolerate, retry=retry))

    def wait(self, reply):
        for action in filter(None, [reply.get("action"), *reply.get("actions", []), *reply.get("next_actions", [])]):
            for polls in itertools.count():
                if action["status"] != "running":
                    break
                time.sleep(min(self._interval * self._growth**polls, 60))
                action = self.call("GET", f"actions?id={action['id']}")["actions"][0]
            if action["error"]:
                raise ApiError(action["error"])


def _server(server):
    networks = [{"ip": net["ip"], "macAddress": net["mac_address"], "networkId": 0} for net in server["private_net"]]
    shown = {"id": server["id"], "name": server["name"], "labels": server["labels"], "networks": networks}
    shown |= {"primaryDiskSize": server["primary_disk_size"], "image": server["image"]["name"]}
    shown["deleteProtection"] = server["protection"]["delete"]
    return hcloud_resources.Server.outputs(server) | shown


def server_type_outputs(server_type):
    def place(place):
        deprecation = place["deprecation"] or {}
        dates = {"isDeprecated": bool(deprecation), "unavailableAfter": deprecation.get("unavailable_after", "")}
        return {"id": place["id"], "name": place["name"], "available": place["available"], **dates}

    shown = {field: server_type[field] for field in ("id", "name", "architecture", "cores", "memory", "disk")}
    return shown | {"locations": [place(each) for each in server_type["locations"]]}


class HcloudProvider(Provider):
    version = version("pulumi-hcloud")

    def resource(self, type_name):
        return getattr(hcloud_resources, type_name.rpartition(":")[2])(Api(self.config or {}))

    def invoke(self, function, arguments):
        api = Api(self.config)
        if function == "getServers":
            servers = api.all("servers", f"label_selector={arguments.get('withSelector', '')}")
            return {"id": "servers", "servers": [_server(server) for server in servers]}
        if function == "getPlacementGroups":
            groups = api.all("placement_groups", f"label_selector={arguments.get('withSelector', '')}")
            return {"id": "groups", "placementGroups": groups}
        if function == "getServerTypes":
            return {"id": "types", "serverTypes": [server_type_outputs(each) for each in api.all("server_types")]}
        raise Failure(f"the stand-in has no {function}")


def main():
    serve(proto.add_ResourceProviderServicer_to_server, HcloudProvider())
