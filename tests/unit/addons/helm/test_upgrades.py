"""What a run says of an add-on that a newer library changes."""

import pytest

from tests.unit.addons.charts.test_chart import EVERYTHING_ON
from tests.unit.graph import build, name_in


def upgrades(messages):
    return [message for message in messages if message.startswith("Helm upgrades")]


def state_with_an_older_traefik():
    state = build().checkpoint
    [traefik] = [entry["inputs"] for entry in state if name_in(entry) == "c-traefik"]
    traefik["version"] = "41.2.0"
    del traefik["values"]["image"]
    return state


def test_a_run_with_no_change_tells_of_none(messages):
    build(EVERYTHING_ON, state=build(EVERYTHING_ON).checkpoint)
    assert upgrades(messages) == []


@pytest.mark.parametrize(
    ("traefik", "reasons"),
    [
        ({}, "the chart 41.3.0, image.tag"),
        ({"values": {"image": {"tag": "v3.8.3"}}}, "the chart 41.3.0"),
        ({"version": "41.2.0"}, None),
    ],
)
def test_what_the_library_changes_is_named_and_what_the_user_has_set_is_not(messages, traefik, reasons):
    build({"addons": {"traefik": traefik}}, state=state_with_an_older_traefik())
    assert upgrades(messages) == (
        [f"Helm upgrades traefik for {reasons}, which may restart its pods."] if reasons else []
    )
