"""The HTTP side of the API."""

import functools
import math
import re

from flask import Blueprint, Flask, jsonify, request

from . import balancers, firewalls, networks, servers, simple
from .catalogue import CATALOGUE, pricing
from .records import Refusal, offer, require, selects

RULES = {
    "servers": servers,
    "load_balancers": balancers,
    "networks": networks,
    "firewalls": firewalls,
    "placement_groups": simple.placement_groups,
    "primary_ips": simple.primary_ips,
    "ssh_keys": simple.ssh_keys,
    "volumes": simple.volumes,
}
KIND = f"<any({','.join(RULES)}):kind>"
ANY_KIND = f"<any({','.join([*RULES, *CATALOGUE])}):kind>"


def page_of(kind, things):
    page, size = request.args.get("page", 1, int) or 1, min(request.args.get("per_page", 25, int), 50)
    last = max(math.ceil(len(things) / size), 1)
    pagination = {"page": page, "per_page": size, "last_page": last, "total_entries": len(things)}
    pagination |= {"previous_page": page - 1 or None, "next_page": page + 1 if page < last else None}
    return {kind: things[(page - 1) * size : page * size], "meta": {"pagination": pagination}}


def list_actions(project):
    return page_of("actions", [project.cloud.action(number) for number in request.args.getlist("id", int)])


def get_pricing(project):
    return {"pricing": pricing()}


def list_all(project, kind):
    things = CATALOGUE.get(kind) or project.all(kind)
    for field in ("name", "architecture", "fingerprint"):
        things = [thing for thing in things if request.args.get(field) in (None, thing.get(field))]
    if selector := request.args.get("label_selector"):
        things = [thing for thing in things if selects(selector, thing)]
    return page_of(kind, things)


def get(project, kind, number):
    return {kind[:-1]: offer(kind, number) if kind in CATALOGUE else project.get(kind, number)}


def create(project, kind):
    thing = RULES[kind].create(project, request.json)
    action = project.cloud.start(f"create_{kind[:-1]}", thing, kind)
    extras = {
        "servers": {"action": action, "next_actions": [project.cloud.start("start_server", thing, kind)]}
        | {"root_password": None},
        "load_balancers": {"action": action},
        "firewalls": {"actions": [action]},
        "volumes": {"action": action, "next_actions": []},
    }
    return {kind[:-1]: thing, **extras.get(kind, {})}


def update(project, kind, number):
    thing = project.get(kind, number)
    project.edit(kind, thing, request.json)
    return {kind[:-1]: thing}


def delete(project, kind, number):
    thing = project.get(kind, number)
    require(not thing.get("protection", {}).get("delete"), "it is protected", "protected")
    if check := getattr(RULES[kind], "delete", None):
        check(project, thing)
    del project.records[kind][number]
    return {"action": project.cloud.start("delete_server", thing, kind)} if kind == "servers" else None


def act(project, kind, number, name):
    thing, error = project.get(kind, number), None
    known = {action.__name__: action for action in getattr(RULES[kind], "ACTIONS", [])}
    require(name in known, f"the lab has no action {name}", "not_found")
    try:
        known[name](project, thing, request.get_json(silent=True) or {})
    except servers.ActionFails:
        error = {"code": "action_failed", "message": "Action failed"}
    action = project.cloud.start(name, thing, kind, error)
    return {"actions": [action]} if kind == "firewalls" else {"action": action}


ROUTES = [
    ("GET", "/pricing", get_pricing),
    ("GET", "/actions", list_actions),
    ("GET", f"/{ANY_KIND}", list_all),
    ("GET", f"/{ANY_KIND}/<int:number>", get),
    ("POST", f"/{KIND}", create),
    ("PUT", f"/{KIND}/<int:number>", update),
    ("DELETE", f"/{KIND}/<int:number>", delete),
    ("POST", f"/{KIND}/<int:number>/actions/<name>", act),
]


def create_app(cloud):
    def serve(handler, **path):
        with cloud.lock:
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            cloud.requests[token, f"{request.method} {re.sub(r'[0-9]{3,}', 'ID', request.path)}"] += 1
            try:
                project = cloud.projects.get(token)
                require(project, "unable to authenticate", "unauthorized")
                reply = handler(project, **path)
            except Refusal as refusal:
                return {"error": {"code": refusal.code, "message": refusal.message, "details": None}}, refusal.status
            project.cross_reference()
            return ("", 204) if reply is None else (jsonify(reply), 201 if request.method == "POST" else 200)

    api = Blueprint("hetzner", __name__, url_prefix="/v1")
    for method, path, handler in ROUTES:
        api.add_url_rule(path, handler.__name__, functools.partial(serve, handler), methods=[method])
    app = Flask(__name__)
    app.register_blueprint(api)
    return app
