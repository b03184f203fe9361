import time

from tests.lab.setup.progress import Step, describe


def test_the_time_left_adds_up_only_the_steps_that_run_in_turn():
    now = time.monotonic()
    steps = [Step("building a", 6, True, now - 120), Step("building b", 2, True), Step("downloading", 3, False, now)]
    assert describe(steps, ["another"]) == "building a; downloading (1 of 4 steps done, about 6 min left)"
