"""Any settings give a plan or our own error, and any text reaches a node's files as it was typed."""

import base64
import functools
import json
import subprocess

import yaml
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from kube_hetzner import SettingsError
from kube_hetzner.common.yaml_text import to_yaml
from kube_hetzner.k3s.config.node_setup import setup_data
from kube_hetzner.remote import archives
from kube_hetzner.settings.checks import check_cluster
from kube_hetzner.settings.model import Settings
from kube_hetzner.settings.pools import plan_pools
from tests.unit.graph import build
from tools.definitions import settings_of


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


PLAUSIBLE = [
    0,
    1,
    3,
    "2",
    True,
    "false",
    "a",
    "nbg1",
    "ash",
    "cx23",
    "10.0.0.0/8",
    "a:NoSchedule",
    "1.0.0",
    "control-plane",
]
SCALARS = st.sampled_from(PLAUSIBLE) | st.none() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
KEYS = st.sampled_from(["a", "control-plane", "/a", 0, None]) | st.text(max_size=3)
ANYTHING = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2), max_leaves=3
)


@functools.cache
def fields(section):
    return list(settings_of(section))


@st.composite
def written(draw, section):
    """Mostly in the section's shape, so as to get past its first checks."""
    result = {}
    for setting in draw(st.lists(st.sampled_from(fields(section)), max_size=3)):
        value = SCALARS | ANYTHING
        if setting.kind.section and draw(st.integers(0, 9)):
            value = written(setting.kind.section)
            value = {"": value, "[]": st.lists(value, max_size=2), ".NAME": st.dictionaries(KEYS, value, max_size=2)}[
                setting.kind.step
            ]
        result[setting.name] = draw(value)
    return result


@seeded(300)
@given(written(Settings))
def test_any_settings_give_a_plan_or_our_own_error(data):
    try:
        reading = Settings.read(data)
    except SettingsError as error:
        problems = error.problems
        assert problems
    else:
        pools = plan_pools(reading.settings)
        if not (problems := list(check_cluster("c", reading, pools))):
            assert pools[0].count % 2 == 1
            assert sum(pool.max_nodes for pool in pools) <= 100
            assert len({pool.name for pool in pools}) == len(pools)
    assert all(path and message for path, message in problems)


TRAPS = [
    "y",
    "n",
    "1e3",
    "0o17",
    "~",
    "null",
    "a: b",
    "- a",
    "$(a)",
    "`a`",
    "'",
    '"',
    "\\",
    "%n",
    "{}",
    "a\nUNIT\n",
    "#",
    "\u2028",
]
TEXT = st.lists(
    st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")), max_size=3
).map("".join)


@seeded(6)
@given(TEXT)
@example("".join(TRAPS))
def test_text_survives_the_trip_to_a_steps_files(text):
    pool = {"annotations": {"a": text}, "k3s_config": {"kubelet-arg": text, "resolv-conf": text}}
    pool["node_setup"] = {"files": {"/a": {"content": text}}}
    graph = build({"control_plane": pool, "registries": {"mirrors": {"a": {"rewrite": {"a": text}}}}})
    files, nodes = graph["Command", "c-found"].files, graph["Command", "c-membership"].files["nodes.json"]
    config = yaml.safe_load(files["config.yaml"])
    assert config["kubelet-arg"][-1] == config["resolv-conf"] == text.strip()
    assert yaml.safe_load(files["registries.yaml"])["mirrors"]["a"]["rewrite"]["a"] == text.strip()
    assert json.loads(nodes)["items"][0]["metadata"]["annotations"]["a"] == text.strip()
    assert files["setup/1/files/0000/content"] == text


@seeded(30)
@given(content=TEXT, name=TEXT.map(lambda text: "".join(c for c in text if c >= " " and c != "/")[:40] + "."))
def test_the_nodes_own_script_writes_a_file_as_it_was_given(tmp_path_factory, content, name):
    folder = tmp_path_factory.mktemp("node")
    target = folder / "out" / f"a{name}"
    setup = Settings.parse({"node_setup": {"files": {str(target): {"content": content}}}}).node_setup
    script = "tar -xz && source lib/setup.sh && run_commands() { :; } && apply_layer data/setup/0"
    subprocess.run(
        ["bash", "-euc", script],
        input=base64.b64decode(archives.archive("join", setup_data([setup]))),
        cwd=folder,
        check=True,
    )
    assert {file.name: file.read_bytes() for file in target.parent.iterdir()} == {target.name: content.encode()}


def test_what_only_go_would_misread_is_quoted():
    assert to_yaml(["y", "N", "1e3", "0o17", "10.0.0.2", "v1"]) == "- 'y'\n- 'N'\n- '1e3'\n- '0o17'\n- 10.0.0.2\n- v1\n"
