"""Settings for the services, and a small Kubernetes API in memory."""

import copy

from kube_hetzner.common.mappings import merged
from kube_hetzner.watch.settings import WatchSettings


def watch_settings(**changes):
    usual = {"cluster": "shop", "identity": "i", "stack": "prod", "nodes": [], "node_groups": [], "network_id": 1}
    return WatchSettings(**usual | {"drain_timeout": 300, "hetzner": None} | changes)


class MemoryApi:
    """As the real API does, it refuses a patch that names an earlier version."""

    def __init__(self):
        self.things = {}

    def get(self, path):
        return copy.deepcopy(self.things.get(path))

    def create(self, path, thing):
        self.things[path := f"{path}/{thing['metadata']['name']}"] = merged(
            thing, {"metadata": {"resourceVersion": "1"}}
        )
        return self.get(path)

    def patch(self, path, changes):
        version = self.things[path]["metadata"]["resourceVersion"]
        if changes.get("metadata", {}).get("resourceVersion", version) != version:
            raise OSError("the object has been modified")
        newer = {"metadata": {"resourceVersion": str(int(version) + 1)}}
        self.things[path] = merged(merged(self.things[path], changes), newer)
        return self.get(path)
