"""Keeps the world as the API's records say it is."""

import itertools
import os
import pickle
import time
import traceback

from .balancer import Balancer
from .disk import Disk
from .firewall import ruleset
from .machine import Machine
from .names import Zones
from .shell import sh
from .vswitch import Vswitch
from .wiring import FloatingIps, Router


def is_light(server):
    """A server of a pool named `light` gets no container. The benchmark answers for it."""
    return server["labels"].get("kube-hetzner/pool") == "light"


class Datacenter:
    def __init__(self, cloud, tools):
        self._cloud, self._tools = cloud, tools
        self._routers, self._machines, self._balancers, self._rules = {}, {}, {}, None
        self._floating_ips, self._zones = FloatingIps(), Zones()
        self._vswitches, self._disks = {}, {}

    def follow(self):
        try:
            for round_number in itertools.count():
                self._catch_up()
                if round_number % 5 == 0:
                    self._note_the_health_of_targets()
                time.sleep(0.3)
        except Exception:
            # A lab that no longer follows its records must not go on answering.
            traceback.print_exc()
            os._exit(1)

    def _catch_up(self):
        cloud, tools = self._cloud, self._tools
        with cloud.lock:
            version, private = cloud.version, _copy(cloud.private)
            servers, balancers, networks, firewalls, volumes = (
                {thing["id"]: thing for thing in _copy(cloud.everything(kind))}
                for kind in ("servers", "load_balancers", "networks", "firewalls", "volumes")
            )
            servers |= _copy(cloud.dedicated)
            vswitches = {number: number for number in cloud.vswitches}
            addresses = {each["ip"]: each["server"] for each in cloud.everything("floating_ips")}
            rrsets = {zone["name"]: _copy(cloud.rrsets[zone["id"]]) for zone in cloud.everything("zones")}
        servers = {number: server for number, server in servers.items() if not is_light(server)}
        if (rules := ruleset(servers, balancers, firewalls)) != self._rules:
            sh("nft -f -", rules)
            self._rules = rules

        _remove_others(self._machines, servers)
        _remove_others(self._balancers, balancers)
        _add_missing(self._routers, networks, Router)
        _add_missing(self._vswitches, vswitches, Vswitch)
        for vswitch in self._vswitches.values():
            vswitch.follow(networks)
        _add_missing(self._machines, servers, lambda server: self._new_machine(server, private[server["id"]]))
        _add_missing(self._balancers, balancers, lambda balancer: Balancer(balancer, tools))
        for number, machine in self._machines.items():
            if not private[number]["is_shutting_down"]:
                machine.follow(servers[number], private[number], networks, cloud.faults)
            elif machine.shut_down():
                self._note_that_it_is_off(number)
        _remove_others(self._disks, volumes)
        _add_missing(self._disks, volumes, Disk)
        for number, disk in self._disks.items():
            disk.follow(volumes[number], self._machines.get(volumes[number]["server"]))
        self._floating_ips.follow(addresses, servers)
        self._zones.follow(rrsets)
        for number, balancer in self._balancers.items():
            balancer.follow(balancers[number], networks, servers)
        for number, router in self._routers.items():
            if number in networks:
                router.follow(networks[number])
        _remove_others(self._routers, networks)
        cloud.reached = version

    def _new_machine(self, server, private):
        vswitch = self._vswitches.get(server.get("vswitch", {}).get("id"))
        return Machine(server, private, self._tools, self._cloud.delays, vswitch)

    def _note_the_health_of_targets(self):
        self._cloud.target_health = {
            (number, server): checks
            for number, balancer in self._balancers.items()
            for server, checks in balancer.health().items()
        }

    def _note_that_it_is_off(self, number):
        with self._cloud.lock:
            self._cloud.private[number]["is_shutting_down"] = False
            for server in self._cloud.everything("servers"):
                if server["id"] == number:
                    server["status"] = "off"


def _copy(records):
    """It is several times faster than `deepcopy`, and runs three times a second."""
    return pickle.loads(pickle.dumps(records))


def _add_missing(things, records, make):
    things.update({number: make(record) for number, record in records.items() if number not in things})


def _remove_others(things, records):
    for number in things.keys() - records.keys():
        things.pop(number).remove()
