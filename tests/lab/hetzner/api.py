"""The HTTP side of the API."""

import functools
import math
import re
import socket

from flask import Blueprint, Flask, jsonify, request

from . import balancers, firewalls, floating_ips, networks, servers, simple, volumes, zones
from .catalogue import CATALOGUE, pricing
from .records import Refusal, require, selects

RULES = {
    "servers": servers,
    "load_balancers": balancers,
    "networks": networks,
    "firewalls": firewalls,
    "placement_groups": simple.placement_groups,
    "primary_ips": simple.primary_ips,
    "ssh_keys": simple.ssh_keys,
    "volumes": volumes,
    "floating_ips": floating_ips,
    "zones": zones,
}
KIND = f"<any({','.join(RULES)}):kind>"
ANY_KIND = f"<any({','.join([*RULES, *CATALOGUE])}):kind>"
FAILED = {"code": "action_failed", "message": "Action failed"}
DELETED_BY_ACTION = ("servers", "load_balancers")
FAULTY_REPLIES = {
    "server-error": "server_error",
    "unavailable": "unavailable",
    "locked": "locked",
    "conflict": "conflict",
}


def is_from_console():
    """The tests and the `lab` command are not counted, spend no allowance, and meet no faulty request or lock."""
    return "Lab-Console" in request.headers


def strikes(project, kind):
    return not is_from_console() and project.faults.strikes(kind, f"{request.method} {request.path}")


def require_idle(project, kind, thing):
    refusals = {"servers": "locked", "load_balancers": "locked", "networks": "conflict"}
    if kind in refusals and not is_from_console():
        require(not project.cloud.is_busy(thing), "another action is running on it", refusals[kind])


def page_of(kind, things):
    page, size = request.args.get("page", 1, int) or 1, min(request.args.get("per_page", 25, int), 50)
    last = max(math.ceil(len(things) / size), 1)
    pagination = {"page": page, "per_page": size, "last_page": last, "total_entries": len(things)}
    pagination |= {"previous_page": page - 1 or None, "next_page": page + 1 if page < last else None}
    return {kind: things[(page - 1) * size : page * size], "meta": {"pagination": pagination}}


def list_actions(project):
    return page_of("actions", [project.cloud.action(number) for number in request.args.getlist("id", int)])


def get_action(project, number):
    return {"action": project.cloud.action(number)}


def get_pricing(project):
    return {"pricing": pricing()}


def list_all(project, kind):
    things = project.conditions.catalogue(kind) if kind in CATALOGUE else project.all(kind)
    if kind == "images" and request.args.get("include_deprecated") != "true":
        things = [image for image in things if not image["deprecation"]]
    for field in ("name", "architecture", "fingerprint", "type"):
        things = [thing for thing in things if request.args.get(field) in (None, thing.get(field))]
    if selector := request.args.get("label_selector"):
        things = [thing for thing in things if selects(selector, thing)]
    return page_of(kind, things)


def list_rrsets(project, zone):
    rrsets = zones.rrsets_of(project, zone).values()
    return page_of("rrsets", [each for each in rrsets if request.args.get("name") in (None, each["name"])])


def list_none(project, kind):
    return page_of(kind, [])


def get(project, kind, number):
    if kind not in CATALOGUE:
        return {kind[:-1]: project.get(kind, number)}
    found = next((item for item in project.conditions.catalogue(kind) if item["id"] == number), None)
    require(found, f"{kind[:-1]} {number} not found", "not_found")
    return {kind[:-1]: found}


def create(project, kind):
    thing = RULES[kind].create(project, request.json)
    action = project.start(f"create_{kind[:-1]}", thing, kind)
    following = [project.start("start_server", thing, kind)] if kind == "servers" else []
    extras = {
        "servers": {"action": action, "next_actions": following, "root_password": None},
        "load_balancers": {"action": action},
        "zones": {"action": action},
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

    def remove():
        project.records[kind].pop(number, None)
        project.cross_reference()

    if kind not in DELETED_BY_ACTION:
        remove()
        return None
    require_idle(project, kind, thing)
    outcome = {"error": FAILED} if strikes(project, "action-fails") else {"effect": remove}
    return {"action": project.start(f"delete_{kind[:-1]}", thing, kind, **outcome)}


def act(project, kind, number, name):
    thing, error = project.get(kind, number), None
    known = {action.__name__: action for action in getattr(RULES[kind], "ACTIONS", [])}
    require(name in known, f"the lab has no action {name}", "not_found")
    require_idle(project, kind, thing)
    try:
        if strikes(project, "action-fails"):
            raise servers.ActionFails
        known[name](project, thing, request.get_json(silent=True) or {})
    except servers.ActionFails:
        error = FAILED
    action = project.start(name, thing, kind, error=error)
    return {"actions": [action]} if kind == "firewalls" else {"action": action}


RRSET = "/zones/<zone>/rrsets/<name>/<kind>"
ROUTES = [
    ("GET", "/zones/<zone>", zones.get_zone),
    ("GET", "/zones/<zone>/rrsets", list_rrsets),
    ("POST", "/zones/<zone>/rrsets", zones.create_rrset),
    ("GET", RRSET, zones.get_rrset),
    ("PUT", RRSET, zones.update_rrset),
    ("DELETE", RRSET, zones.delete_rrset),
    ("POST", f"{RRSET}/actions/set_records", zones.set_records),
    ("GET", "/pricing", get_pricing),
    ("GET", "/actions", list_actions),
    ("GET", "/actions/<int:number>", get_action),
    ("GET", f"/{ANY_KIND}", list_all),
    ("GET", "/<any(certificates):kind>", list_none),
    ("GET", f"/{ANY_KIND}/<int:number>", get),
    ("POST", f"/{KIND}", create),
    ("PUT", f"/{KIND}/<int:number>", update),
    ("DELETE", f"/{KIND}/<int:number>", delete),
    ("POST", f"/{KIND}/<int:number>/actions/<name>", act),
]


def hang_up():
    request.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
    return "", 500


def refuse(refusal):
    return {"error": {"code": refusal.code, "message": refusal.message, "details": None}}, refusal.status


def answer(project, handler, path):
    if strikes(project, "request-lost"):
        return hang_up()
    try:
        for fault, code in FAULTY_REPLIES.items():
            require(not strikes(project, fault), "try again later", code)
        reply = handler(project, **path)
    except Refusal as refusal:
        return refuse(refusal)
    project.cross_reference()
    if strikes(project, "reply-lost"):
        return hang_up()
    is_created = request.method == "POST" or handler is zones.delete_rrset
    return ("", 204) if reply is None else (jsonify(reply), 201 if is_created else 200)


def create_app(cloud):
    def serve(handler, **path):
        with cloud.lock:
            cloud.settle()
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            if not (project := cloud.projects.get(token)):
                return refuse(Refusal("unauthorized", "unable to authenticate"))
            if is_from_console():
                return answer(project, handler, path)
            cloud.requests[token, f"{request.method} {re.sub(r'[0-9]{3,}', 'ID', request.path)}"] += 1
            per_hour = project.conditions.requests_per_hour
            is_allowed, headers = project.allowance.spend(per_hour)
            if not is_allowed:
                return *refuse(
                    Refusal("rate_limit_exceeded", f"limit of {per_hour} requests per hour reached")
                ), headers
            return *answer(project, handler, path), headers

    api = Blueprint("hetzner", __name__, url_prefix="/v1")
    for method, path, handler in ROUTES:
        api.add_url_rule(path, handler.__name__, functools.partial(serve, handler), methods=[method])
    app = Flask(__name__)
    app.register_blueprint(api)
    return app
