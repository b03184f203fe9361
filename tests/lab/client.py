"""Talks to the running lab. The `lab` command and the scenarios both use this."""

import contextlib
import os
import subprocess
import time

import requests

from .faults import REQUEST_KINDS
from .hetzner.records import KINDS
from .places import CGROUP, HOSTS, SITE, STATE


def _request(method, path, **options):
    assert STATE.exists(), "This works only inside `make lab`: anywhere else, the lab's address is somebody else's."
    return requests.request(method, f"{SITE}/{path}", timeout=30, **options)


def _control(method, path, **body):
    reply = _request(method, f"lab/{path}", json=body)
    assert reply.ok, reply.text
    return reply.json()


def new_project(*, real_pods=False):
    """Returns its token."""
    token = _control("POST", "tokens")["token"]
    Project(token).set_conditions(real_pods=real_pods)
    return token


def request_counts(token=None):
    return _control("GET", "requests", token=token)


def slow_down(delays):
    _control("PUT", "delays", **delays)


def light_servers():
    return _control("GET", "light")


def fault(kind, match="", *, times=None, seconds=None):
    assert kind not in REQUEST_KINDS, f"{kind} strikes the requests of one project: use `Project.fault`."
    _control("POST", "faults", kind=kind, match=match, times=times, seconds=seconds)


def heal(match=""):
    _control("DELETE", "faults", match=match)


def point(name, address):
    with HOSTS.open("a") as hosts:
        hosts.write(f"{address} {name}\n")


class Project:
    """A Hetzner project, as somebody in the console would use it."""

    def __init__(self, token=None):
        self.token = token or os.environ["HCLOUD_TOKEN"]

    def new_token(self):
        return _control("POST", "tokens", like=self.token)["token"]

    def revoke_token(self, token):
        _control("DELETE", "tokens", token=token)

    def set_conditions(self, **changes):
        """Changes fields of `Conditions`, or `requests_left`, for this project alone. Returns all the fields."""
        return _control("PATCH", "conditions", token=self.token, changes=changes)

    def fault(self, kind, match="", *, times=None):
        assert kind in REQUEST_KINDS, f"{kind} is none of {', '.join(REQUEST_KINDS)}."
        _control("POST", "request-faults", token=self.token, fault={"kind": kind, "match": match, "times": times})

    def heal(self):
        _control("DELETE", "request-faults", token=self.token)

    def call(self, method, path, *, wait=True, **body):
        headers = {"Authorization": f"Bearer {self.token}", "Lab-Console": "1"}
        reply = _request(method, f"v1/{path}", json=body or None, headers=headers)
        assert reply.ok, reply.text
        result = reply.json() if reply.content else {}
        action = result.get("action")
        while wait and action and action["status"] == "running":
            time.sleep(0.1)
            action = self.call("GET", f"actions?id={action['id']}")["actions"][0]
        return result

    def all(self, kind):
        found, page = [], 1
        while page:
            reply = self.call("GET", f"{kind}?per_page=50&page={page}")
            found, page = found + reply[kind], reply["meta"]["pagination"]["next_page"]
        return found

    def add_zone(self, name):
        self.call("POST", "zones", name=name, mode="primary")

    def records(self, zone):
        """The values of each RRSet, by its name and type, as in `www/A`."""
        rrsets = self.call("GET", f"zones/{zone}/rrsets?per_page=50")["rrsets"]
        return {rrset["id"]: [record["value"] for record in rrset["records"]] for rrset in rrsets}

    def inventory(self):
        return {kind: names for kind in KINDS if (names := [thing["name"] for thing in self.all(kind)])}

    def server(self, part):
        found = [server for server in self.all("servers") if part in server["name"]]
        assert len(found) == 1, f"{len(found)} servers have {part!r} in their name"
        return found[0]

    def power(self, part, action):
        self.call("POST", f"servers/{self.server(part)['id']}/actions/{action}")

    def delete(self, part):
        self.call("DELETE", f"servers/{self.server(part)['id']}")

    def discard(self):
        """Deletes all that runs, protected or not. Even an idle cluster takes processor time from the others."""
        for kind, locks in {"servers": ("delete", "rebuild"), "load_balancers": ("delete",)}.items():
            for thing in self.all(kind):
                path = f"{kind}/{thing['id']}"
                with contextlib.suppress(AssertionError):  # The cluster's own controllers may have deleted it by now.
                    if thing["protection"]["delete"]:
                        self.call("POST", f"{path}/actions/change_protection", **dict.fromkeys(locks, False))
                    self.call("DELETE", path)

    def freeze(self, part):
        """Stops all of a server's programs until its power is cut. Hetzner goes on calling it running."""
        (CGROUP / f"server-{self.server(part)['id']}/cgroup.freeze").write_text("1")

    def cut_off(self, part, addresses="0.0.0.0/0"):
        """Drops a server's traffic to and from these addresses, until it boots or `reconnect` is called."""
        chains = {"prerouting": "iifname != lo ip saddr", "postrouting": "oifname != lo ip daddr"}
        rules = "".join(
            f"chain {hook} {{ type filter hook {hook} priority -400; {match} {{ {addresses} }} drop; }}\n"
            for hook, match in chains.items()
        )
        self.console(part, "nft -f -", input=f"table ip lab-cut {{\n{rules}}}\n", check=True)

    def reconnect(self, part):
        self.console(part, "nft delete table ip lab-cut", check=True)

    def console(self, part, script, **options):
        """Runs a shell script on a server, with no need for its network or sshd."""
        return _console(self.server(part), script, **options)


class DedicatedServer:
    """One of a project owner's, on a vSwitch."""

    def __init__(self, project, name, user_data, vswitch):
        server = {"name": name, "user_data": user_data, "vswitch": vswitch}
        self._server = _control("POST", "dedicated", token=project.token, server=server)
        self.address = self._server["public_net"]["ipv4"]["ip"]

    def power(self, *, on):
        _control("PATCH", "dedicated", id=self._server["id"], status="running" if on else "off")

    def run(self, script):
        result = _console(self._server, script, capture_output=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()


def new_vswitch(vlan):
    """Returns its id."""
    return _control("POST", "vswitches", vlan=vlan)["id"]


def _console(server, script, **options):
    processes = (CGROUP / f"server-{server['id']}/payload/init.scope/cgroup.procs").read_text().split()
    assert processes, f"{server['name']} is not running"
    path = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
    enter = ["nsenter", "--target", processes[0], "--all", "env", "-i", path, "HOME=/root"]
    return subprocess.run([*enter, "bash", "-c", script], text=True, **options)
