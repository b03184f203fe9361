"""The process behind the lab's one web address: the Hetzner API, the mirror, and the lab's own controls."""

import collections
import dataclasses
import json
import logging
import sys
import threading

from flask import Blueprint, request

from . import mirror, registry
from .faults import Fault
from .hetzner import robot
from .hetzner.api import create_app
from .hetzner.records import Cloud, public_ip
from .places import OPERATOR
from .world import names
from .world.datacenter import Datacenter, is_light


def controls(cloud):
    lab = Blueprint("lab", __name__, url_prefix="/lab")

    @lab.post("/tokens")
    def token():
        return {"token": cloud.new_token(request.json.get("like"))}

    @lab.delete("/tokens")
    def revoke():
        del cloud.projects[request.json["token"]]
        return {}

    @lab.get("/requests")
    def requests():
        counts = collections.Counter()
        for (token, kind), count in cloud.requests.copy().items():
            counts[kind] += count * (request.json["token"] in (None, token))
        return dict(+counts)

    @lab.put("/delays")
    def slow_down():
        cloud.delays = request.json
        return {}

    @lab.get("/light")
    def light_servers():
        with cloud.lock:
            servers = filter(is_light, cloud.everything("servers"))
            return {
                s["name"]: {
                    "address": public_ip(s),
                    "private_net": s["private_net"],
                    "user_data": cloud.private[s["id"]]["user_data"],
                }
                for s in servers
            }

    @lab.post("/vswitches")
    def add_vswitch():
        with cloud.lock:
            return {"id": robot.add_vswitch(cloud, request.json["vlan"])}

    @lab.post("/dedicated")
    def add_dedicated_server():
        with cloud.lock:
            return robot.add_server(cloud.projects[request.json["token"]], **request.json["server"])

    @lab.patch("/dedicated")
    def power_dedicated_server():
        cloud.dedicated[request.json["id"]]["status"] = request.json["status"]
        return {}

    @lab.post("/faults")
    def inject():
        cloud.faults.all.append(Fault(**request.json))
        return {}

    @lab.delete("/faults")
    def heal():
        cloud.faults.all[:] = [fault for fault in cloud.faults.all if not fault.match.startswith(request.json["match"])]
        return {}

    @lab.patch("/conditions")
    def set_conditions():
        project = cloud.projects[request.json["token"]]
        try:
            project.set_conditions(**request.json["changes"])
        except (TypeError, ValueError) as error:
            return str(error), 400
        return dataclasses.asdict(project.conditions)

    @lab.post("/request-faults")
    def inject_into_project():
        cloud.projects[request.json["token"]].faults.all.append(Fault(**request.json["fault"]))
        return {}

    @lab.delete("/request-faults")
    def heal_project():
        cloud.projects[request.json["token"]].faults.all.clear()
        return {}

    return lab


if __name__ == "__main__":
    tools = json.loads(sys.argv[1])
    mirror.package_charts(tools)
    names.start(tools)
    cloud = Cloud(simulated=True)
    registry.open_front(cloud, registry.start(tools))
    threading.Thread(target=Datacenter(cloud, tools).follow, daemon=True).start()
    app = create_app(cloud)
    app.register_blueprint(mirror.routes(cloud, tools))
    app.register_blueprint(controls(cloud))
    logging.getLogger("werkzeug").setLevel(logging.INFO)
    app.run(OPERATOR, 80, threaded=True)
