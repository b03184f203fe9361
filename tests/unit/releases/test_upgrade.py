"""What the first `up` under this checkout would do to a stack of each release. It needs the repository's history.

The lab shows for one stack of each that this restarts nothing. Here, the graph of every feature is held to that.
"""

import base64
import functools
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from kube_hetzner.remote import archives
from kube_hetzner.state.kept import last_digest
from kube_hetzner.state.stored import StoredResource
from tests.archives import files_in
from tests.lab.places import CHECKOUT
from tests.releases import (
    CLEAN_UP_STEPS,
    FIRST_RELEASE,
    RELEASES,
    SECOND_RELEASE,
    STEPS_THAT_RUN_AGAIN,
    UPGRADED_ADD_ONS,
    unpacked,
)

from .programs import PROGRAMS, features_of
from .states import is_replaced, state_of

# A change of any of these files of a step restarts k3s, or runs the user's commands again.
DISRUPTIVE_FILES = r"(version|config\.yaml|registries\.yaml|setup/.*)"
API_TARGET = "LoadBalancerTarget::c-api"


@dataclass(frozen=True)
class Allowed:
    """What may change in a stack of one release, as CHANGELOG.md announces it. By default, nothing may."""

    # Pairs of a pattern for the end of a URN, and an option or input that may change there.
    options: tuple[tuple[str, str], ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()
    deleted: tuple[str, ...] = ()  # Patterns for names.
    # By feature. Each is a step that runs again, or a value that is rendered again.
    replaced: dict[str, set[str]] = field(default_factory=dict)
    restarted: dict[str, set[str]] = field(default_factory=dict)  # By feature, the steps that restart k3s.


NEWER_CLEAN_UP_PROGRAM = tuple((f"local:Command::.*{step}", "interpreter") for step in CLEAN_UP_STEPS)
NEWER_OPTIONS = (
    ("providers:kubernetes::.*", "protect"),  # The seal stops a destroy now.
    (":Release::c-chart-.*", "delete_before_replace"),
    (":(ZoneRrset|FloatingIpAssignment)::.*", "retain_on_delete"),  # A step deletes them, if they are still ours.
    (":ServerNetwork::.*", "deleted_with"),  # Deleting the server detaches it.
)
NEWER_ADD_ONS = (
    (f":Release::.*({'|'.join(UPGRADED_ADD_ONS)})", "values|description"),
    (":Release::c-(cert-manager|cilium)", "version"),
    ("Secret::c-cluster-autoscaler-nodes", "stringData"),  # It holds the user data of new nodes.
    ("-early-kubernetes", "helmReleaseSettings"),
)
ALLOWED = {
    FIRST_RELEASE: Allowed(
        options=((API_TARGET, "delete_before_replace"), *NEWER_OPTIONS),  # The target must be replaced without a gap.
        inputs=(
            *NEWER_CLEAN_UP_PROGRAM,
            (API_TARGET, "labelSelector"),
            ("LoadBalancerService::.*", "healthCheck"),
            ("providers:hcloud::.*", "pollInterval"),
            ("remote:Command::.*", "stdin|connection|update"),
            (":Release::.*", "values|description"),
            *NEWER_ADD_ONS,
        ),
        deleted=(r"c-(web|gpu)-\d-(join|roll)",),  # `rollout` has taken over these steps of workers.
        replaced={
            "autoscaled": {"c-burst-boot", "c-burst-follow"},
            "private-nodes": {"c-gateway-forward"},
            "restored": {"c-g2-backup", "c-g2-control-plane-config"},
        },
        # A control plane with a bucket gets its own name for snapshots.
        restarted={"restored": {"c-g2-control-plane-0-roll"}},
    ),
    SECOND_RELEASE: Allowed(
        options=NEWER_OPTIONS,
        inputs=(*NEWER_CLEAN_UP_PROGRAM, ("remote:Command::.*-roll", "stdin"), *NEWER_ADD_ONS),
    ),
}

pytestmark = pytest.mark.parametrize(
    ("release", "feature"), [(release, feature) for release in RELEASES for feature in features_of(release)]
)


@functools.cache
def states_of(release):
    command = [sys.executable, "-m", f"{__package__}.states", *features_of(release)]
    with tempfile.TemporaryDirectory() as folder, unpacked(release, Path(folder)):
        return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(CHECKOUT)}))


@functools.cache
def upgrade(release, feature):
    """Each resource by its URN, as it was and as it will be. It is None where it does not exist."""
    before = states_of(release)[feature]
    after = state_of(PROGRAMS[feature], before)
    return {
        urn: (before["resources"].get(urn), after["resources"].get(urn))
        for urn in before["resources"] | after["resources"]
    }


def name_in(urn):
    return urn.rpartition("::")[2]


def runs_again(old, new):
    """Whether a step runs, or a kept value is made anew: by a replacement, or by an update with another digest."""
    before, now = (
        last_digest(StoredResource("", "", inputs=each["inputs"], trigger=each["trigger"])) for each in (old, new)
    )
    return is_replaced(before, now)


def changed_inputs(old, new):
    watched = set() if "*" in new["ignored"] else {*old["inputs"], *new["inputs"]} - set(new["ignored"])

    def value(resource, name):
        found = resource["inputs"].get(name)
        if not isinstance(found, dict):
            return found
        return {key: item for key, item in found.items() if f"{name}.{key}" not in new["ignored"]}

    return {name for name in watched if value(old, name) != value(new, name)}


def not_allowed(changes, allowed):
    """`changes` are pairs of a URN and the name of an option or input."""
    return [
        (urn, name)
        for urn, name in changes
        if not any(re.search(f"{where}$", urn) and re.fullmatch(what, name) for where, what in allowed)
    ]


@pytest.fixture
def resources(release, feature):
    """Those that stay."""
    return {urn: (old, new) for urn, (old, new) in upgrade(release, feature).items() if new and old}


def test_every_resource_keeps_its_options(release, resources):
    changed = [
        (urn, option)
        for urn, (old, new) in resources.items()
        for option in old["options"]
        if new["options"][option] != old["options"][option]
    ]
    assert not_allowed(changed, ALLOWED[release].options) == []


def test_only_the_announced_steps_are_deleted_and_that_runs_nothing(release, feature):
    """A resource whose URN has changed counts as deleted."""
    deleted = {name_in(urn): old for urn, (old, new) in upgrade(release, feature).items() if new is None}
    assert [name for name in deleted if not any(re.fullmatch(each, name) for each in ALLOWED[release].deleted)] == []
    assert not any("delete" in old["inputs"] or old["options"]["protect"] for old in deleted.values())


def test_only_the_announced_steps_run_again(release, feature, resources):
    replaced = {name_in(urn) for urn, (old, new) in resources.items() if runs_again(old, new)}
    unexpected = {name for name in replaced if not name.endswith(STEPS_THAT_RUN_AGAIN[release])}
    assert unexpected == ALLOWED[release].replaced.get(feature, set())


def test_only_the_announced_inputs_change_at_hetzner_in_kubernetes_and_in_the_steps(release, resources):
    """A new input of a Stash changes nothing outside the state. Steps that run again have a test of their own."""
    changed = [
        (urn, name)
        for urn, pair in resources.items()
        if ":Stash::" not in urn and not runs_again(*pair)
        for name in changed_inputs(*pair)
    ]
    assert not_allowed(changed, ALLOWED[release].inputs) == []


def test_the_kubeconfig_stays_the_same(resources):
    providers = [pair for urn, pair in resources.items() if "pulumi:providers:kubernetes" in urn]
    assert [changed_inputs(*pair) - {"helmReleaseSettings"} for pair in providers] == [set(), set()]


def disruptive(step, folder=""):
    """The step's disruptive files in the folders that match a pattern, as pairs of a path in the folder and a text."""
    files = files_in(step["inputs"]["stdin"]).items()
    return sorted((found[1], text) for path, text in files if (found := re.fullmatch(folder + DISRUPTIVE_FILES, path)))


def test_no_node_gets_a_file_that_restarts_k3s_or_runs_its_setup_again(release, feature):
    resources = {name_in(urn): pair for urn, pair in upgrade(release, feature).items() if ":Command::" in urn}

    def files_of(name, step):
        """Those of a pool are in `follow` or `rollout`. In the first release, a worker had a `roll` of its own."""
        if name == "c-rollout":
            return disruptive(step, "pools/[^/]+/")
        if step and name.endswith("-roll"):
            return disruptive(step)
        pool = name.split("-")[1]
        return disruptive(step or resources["c-rollout"][1], f"(?:pool|pools/{pool})/")

    steps = {
        name: pair for name, pair in resources.items() if pair[0] and name.endswith(("-roll", "-follow", "-rollout"))
    }
    before = {name: files_of(name, old) for name, (old, _) in steps.items()}
    assert all(files for name, files in before.items() if name != "c-rollout")  # That one may have no pool.
    restarted = {name for name, (_, new) in steps.items() if before[name] != files_of(name, new)}
    assert restarted == ALLOWED[release].restarted.get(feature, set())


def test_every_node_is_sent_the_scripts_of_this_checkout(release, feature):
    """A step that still had its stored archive would leave its nodes without the fixes."""
    steps = {name_in(urn): new for urn, (_, new) in upgrade(release, feature).items() if new and ":Command::" in urn}
    senders = [step for name, step in steps.items() if name.endswith(("-roll", "-rollout", "-follow"))]
    assert senders
    for step in senders:
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(step["inputs"]["stdin"]))) as tar:
            assert tar.extractfile("lib/service.sh").read().decode() == archives.script("lib/service")
