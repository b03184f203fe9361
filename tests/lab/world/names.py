"""The name servers: CoreDNS, which knows the names in the lab's hosts file and in the projects' zones."""

import itertools
import subprocess
from pathlib import Path

from ..places import HOSTS, NAME_SERVERS, STATE
from .shell import ip

ZONE_FILES = STATE / "zones"
COREFILE = f""". {{
    bind {" ".join(NAME_SERVERS)}
    hosts {HOSTS} {{
        ttl 1
        reload 1s
        fallthrough
    }}
    auto {{
        directory {ZONE_FILES}
        reload 1s
    }}
}}
"""


def start(tools):
    ip(None, *(f"address add {address}/32 dev lo" for address in NAME_SERVERS))
    ZONE_FILES.mkdir()
    (STATE / "Corefile").write_text(COREFILE)
    subprocess.Popen([Path(tools["programs"], "coredns"), "-conf", STATE / "Corefile"])


class Zones:
    """Every zone counts as delegated. Only its A records are served, as the lab has no IPv6."""

    def __init__(self):
        self._written, self._serials = {}, itertools.count(1)

    def follow(self, zones):
        """`zones` has the RRSets of each zone, by its name."""
        for zone, rrsets in zones.items():
            if rrsets == self._written.get(zone):
                continue
            lines = [f"$ORIGIN {zone}.", "$TTL 1", f"@ SOA ns admin {next(self._serials)} 1 1 1 1"]
            for rrset in (each for each in rrsets.values() if each["type"] == "A"):
                lines += [f"{rrset['name']} A {record['value']}" for record in rrset["records"]]
            (ZONE_FILES / "draft").write_text("\n".join(lines) + "\n")
            (ZONE_FILES / "draft").replace(ZONE_FILES / f"db.{zone}")
        self._written = zones
