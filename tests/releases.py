"""The released versions of this library, from the repository's history."""

import subprocess

from tests.lab.places import CHECKOUT

RELEASES = ["e4efec1"]
# In the first `up` under this checkout. None of them restarts anything.
STEPS_THAT_RUN_AGAIN = ["admins", "wanted-nodes", "membership", "probe-again", "settle"]


def unpack(release, folder):
    archive = subprocess.check_output(["git", "archive", release, "kube_hetzner"], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
