"""What the first `up` under this checkout would do to a stack of each release. It needs the repository's history.

The lab shows for one stack that this restarts nothing. Here, every feature's resource graph is held to the same.
"""

import functools
import json
import os
import re
import subprocess
import sys
import tempfile

import pytest

from tests.archives import files_in
from tests.lab.places import CHECKOUT
from tests.releases import RELEASES, STEPS_THAT_RUN_AGAIN, unpack

from .programs import PROGRAMS
from .states import is_replaced, state_of

# The replacements that docs/operations.md announces. Each is a step that runs again, or a value that is rendered again.
REPLACED = {
    "autoscaled": {"c-burst-boot", "c-burst-follow"},
    "private-nodes": {"c-gateway-forward"},
    "restored": {"c-g2-backup", "c-g2-control-plane-config"},
}
# A change of any of these files of a step restarts k3s, or runs the user's commands again.
API_TARGET = "LoadBalancerTarget::c-api"
DISRUPTIVE_FILES = r"(version|config\.yaml|registries\.yaml|setup/.*)"


@functools.cache
def states_of(release):
    with tempfile.TemporaryDirectory() as folder:
        unpack(release, folder)
        command, env = [sys.executable, "-m", f"{__package__}.states"], os.environ | {"PYTHONPATH": str(CHECKOUT)}
        return json.loads(subprocess.check_output(command, cwd=folder, env=env))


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


def changed_inputs(old, new):
    watched = set() if "*" in new["ignored"] else {*old["inputs"], *new["inputs"]} - set(new["ignored"])

    def value(resource, field):
        found = resource["inputs"].get(field)
        if not isinstance(found, dict):
            return found
        return {key: item for key, item in found.items() if f"{field}.{key}" not in new["ignored"]}

    return {field for field in watched if value(old, field) != value(new, field)}


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(params=PROGRAMS)
def feature(request):
    return request.param


@pytest.fixture
def resources(release, feature):
    """Those that stay."""
    return {urn: (old, new) for urn, (old, new) in upgrade(release, feature).items() if new and old}


def test_every_resource_keeps_its_urn_and_its_options(resources):
    """The API's target is the exception, as it must be replaced without a gap."""
    changed = {
        (name_in(urn) if urn.endswith(API_TARGET) else urn, option)
        for urn, (old, new) in resources.items()
        for option in old["options"] | new["options"]
        if new["options"].get(option) != old["options"].get(option)
    }
    assert changed <= {("c-api", "delete_before_replace")}


def test_only_the_steps_of_workers_that_rollout_has_taken_over_are_deleted_and_that_runs_nothing(release, feature):
    deleted = {name_in(urn): old for urn, (old, new) in upgrade(release, feature).items() if new is None}
    assert [name for name in deleted if not re.fullmatch(r"c-(web|gpu)-\d-(join|roll)", name)] == []
    assert not any("delete" in old["inputs"] or old["options"]["protect"] for old in deleted.values())


def test_only_the_announced_steps_run_again(resources, feature):
    replaced = {name_in(urn) for urn, (old, new) in resources.items() if is_replaced(old["trigger"], new["trigger"])}
    assert {name for name in replaced if not name.endswith(tuple(STEPS_THAT_RUN_AGAIN))} == REPLACED.get(feature, set())


def test_nothing_changes_at_hetzner_but_health_checks_and_the_selector_of_the_api(resources):
    for urn, pair in resources.items():
        if "$hcloud:" in urn:
            assert changed_inputs(*pair) <= {"labelSelector" if urn.endswith(API_TARGET) else "healthCheck"}, urn


def test_the_kubeconfig_stays_the_same(resources):
    providers = [pair for urn, pair in resources.items() if "pulumi:providers:kubernetes" in urn]
    assert [changed_inputs(*pair) for pair in providers] == [set(), set()]


def disruptive(step, folder=""):
    files = files_in(step["inputs"]["stdin"])
    own = {name.removeprefix(folder): text for name, text in files.items() if name.startswith(folder)}
    return {name: text for name, text in own.items() if re.fullmatch(DISRUPTIVE_FILES, name)}


def test_no_node_gets_a_file_that_restarts_k3s_or_runs_its_setup_again(release, feature):
    resources = {name_in(urn): pair for urn, pair in upgrade(release, feature).items() if ":Command::" in urn}

    def files_from_now_on(name, step):
        if step and name.endswith("-roll"):
            return disruptive(step)
        return disruptive(step or resources["c-rollout"][1], f"pools/{name.split('-')[1]}/")

    steps = {name: pair for name, pair in resources.items() if name.endswith(("-roll", "-follow"))}
    before = {name: disruptive(old, "pool/" if name.endswith("-follow") else "") for name, (old, _) in steps.items()}
    assert all(before.values())
    restarted = {name for name, (_, new) in steps.items() if before[name] != files_from_now_on(name, new)}
    # A control plane with a bucket gets its own name for snapshots.
    assert restarted == ({"c-g2-control-plane-0-roll"} if feature == "restored" else set())
