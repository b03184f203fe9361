"""Every scenario runs in some workflow, and those that guard data run for every change."""

import yaml

from tests.e2e.schedule import PARTS, SHARDS
from tests.lab.places import CHECKOUT

FILES = {str(path.relative_to(CHECKOUT)): path.read_text() for path in (CHECKOUT / "tests/e2e").rglob("test_*.py")}


def test_every_file_of_scenarios_is_in_ci_or_in_a_shard():
    assert sorted([*PARTS["ci"], *PARTS["soak"]]) == sorted(FILES)


def test_ci_runs_every_scenario_that_guards_data():
    guarding = {path for path, text in FILES.items() if "mark.data_loss" in text}
    assert guarding
    assert guarding <= set(PARTS["ci"])


def test_the_scheduled_workflow_runs_every_shard():
    workflow = yaml.safe_load((CHECKOUT / ".github/workflows/soak.yml").read_text())
    assert [str(shard) for shard in workflow["jobs"]["soak"]["strategy"]["matrix"]["shard"]] == list(SHARDS)
