"""The logic of single scripts, with no cluster. They are in the lab because a step takes its lock under /run."""

import itertools
import subprocess
from pathlib import Path

import pytest

from kube_hetzner.k3s import steps
from kube_hetzner.remote import archives
from tests.archives import SCRIPTS

POOLS = {"a": ["a-0", "a-1", "a-2", "a-3"], "b": ["b-0"]}
# In the place of the API and the workers. `state` has a line for each Node, with its revision if it has one.
FAKES = """
    mkdir -p /run/lock
    k3s() {
      case $* in
        *' get node --output'*/ssh*) [[ ! $API_FAILS ]] && awk '{ print $1, "address" }' "$FOLDER/state" ;;
        *' get node --output'*/revision*) cat "$FOLDER/state" ;;
        *' get node --output'*'Ready"'*/member*) ;;
        *' get node --output'*/member*) echo "a-0 $MEMBER" ;;
        *' get node --output'*'Ready"'*) printf '%s\\n' 'a-0 True' 'a-1 True' 'a-2 Unknown' ;;
        *' get pods '*) echo "$PODS" ;;
        *' delete secret '*) [[ ! $LOST ]] || echo "deleted ${*: -1}" >>"$FOLDER/events" ;;
        *annotate*) echo "noted ${*: -3:1}" >>"$FOLDER/events" ;;
      esac
    }
    ssh() {
      local name command=${*: -1}
      name=$(base64 -d | tar -xzO ./data/name)
      echo "start ${command##* } $name" >>"$FOLDER/events"
      command sleep 0.4
      [[ $name != "$HANGS" ]] || command sleep 20
      [[ $name != "$SLOW"* || ! $SLOW ]] || command sleep 1
      echo "end ${command##* } $name" >>"$FOLDER/events"
      [[ $name != "$DEAD" ]] || return 255
      [[ $name != "$FAILS" ]] || return 1
      [[ $command != *join ]] || echo "$name 1e3" >>"$FOLDER/state"
    }
    curl() { :; }
    sleep() { SECONDS=$((SECONDS + 100)); }
    # Every time limit ends after five seconds.
    timeout() { command timeout 5 bash -c '"$@"' - "${@:2}"; }
    python3() {
      if [[ $LOST ]]; then [[ $* != *nodes-to-join-again ]] || echo "$LOST"; return; fi
      echo "asked the controller" >>"$FOLDER/events" && false
    }
    export -f k3s ssh curl sleep timeout python3
"""


def run_step(folder, script, data, **faults):
    """Returns how the step ended, and what it did."""
    (folder / "events").touch()
    env = {
        "FOLDER": str(folder),
        **dict.fromkeys(["API_FAILS", "DEAD", "FAILS", "HANGS", "LOST", "SLOW"], ""),
        **faults,
    }
    command = ["bash", "-c", f"{FAKES}\n{archives.LAUNCHER.replace('sh -c', 'bash -c', 1)} {script}"]
    stdin = archives.archive(script, data)
    result = subprocess.run(command, input=stdin, env=env, text=True, capture_output=True, timeout=60)
    return result, (folder / "events").read_text().splitlines()


@pytest.fixture
def rollout(tmp_path):
    def run(revisions, *, outage="", **faults):
        """The revision that is wanted is 1e3. Returns what the step said if it failed, and what it did."""
        data = {"name": "coordinator", "peers": "192.0.2.1\n", "launcher": "launch"}
        for pool, names in POOLS.items():
            data |= {f"order/{pool}": "".join(f"{name}\n" for name in names)}
            data |= steps.in_folder(f"pools/{pool}", {"revision": "1e3", "max-unavailable": "2"})
            for name in names:
                own = {"name": name, "pool": pool, "ssh": "address 22 root key\n", "outage": outage}
                data |= steps.in_folder(f"hosts/{name}", own)
        (tmp_path / "state").write_text("".join(f"{name} {revision}\n" for name, revision in revisions.items()))
        result, events = run_step(tmp_path, "rollout", data, **faults)
        return result.stderr if result.returncode else None, events

    return run


def everyone_at(revision):
    return dict.fromkeys(itertools.chain(*POOLS.values()), revision)


def most_at_once(events):
    return max(itertools.accumulate({"start": 1, "end": -1}.get(event.split()[0], 0) for event in events))


def test_new_workers_join_all_at_once_and_no_other_is_dialled(rollout):
    error, events = rollout({"a-0": "1e3", "b-0": "1e3"})
    assert error is None
    assert sorted(events[:3]) == ["start join a-1", "start join a-2", "start join a-3"]
    assert len(events) == 6


@pytest.mark.parametrize("old", ["", "1000"], ids=["from a release", "equal as a number"])
def test_outdated_workers_are_rolled_max_unavailable_at_a_time(rollout, old):
    error, events = rollout(everyone_at(old) | {"b-0": "1e3"})
    assert error is None
    assert most_at_once(events) == 2
    assert sorted(event for event in events if "noted" in event) == [f"noted {name}" for name in POOLS["a"]]


def test_a_rollout_stops_at_the_first_failure_and_names_the_node(rollout):
    error, events = rollout(everyone_at("old"), FAILS="a-0")
    assert "The step roll failed on a-0" in error
    assert not {"noted a-0", "start roll a-2", "start roll a-3"} & set(events)


def test_a_failure_in_one_pool_stops_the_rollout_in_the_others(rollout):
    error, events = rollout(everyone_at("old"), FAILS="b-0", SLOW="a-")
    assert "The step roll failed on b-0" in error
    assert "noted a-0" in events
    assert not {"start roll a-2", "start roll a-3"} & set(events)


def test_a_step_that_hangs_on_a_worker_is_given_up(rollout):
    error, _ = rollout(everyone_at("1e3") | {"b-0": "old"}, HANGS="b-0")
    assert "b-0: roll: the step has not ended after 3600 s" in error


@pytest.mark.parametrize("earlier", ["rollout", "before-restart"])
def test_membership_waits_for_a_step_that_a_killed_up_left_running(tmp_path, earlier):
    still_running = f"echo started && sleep 1.5 && echo ended >>{tmp_path}/events"
    lock = f"/run/lock/kube-hetzner-{earlier}"
    Path(lock).parent.mkdir(exist_ok=True)
    with subprocess.Popen(["flock", lock, "sh", "-c", still_running], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        result, events = run_step(tmp_path, "membership", {"hosts/a-0/name": "a-0"})
    assert events[:2] == ["ended", "asked the controller"], result.stderr


def test_a_node_that_joins_again_loses_its_old_password_once_its_k3s_has_stopped(tmp_path):
    data = {"hosts/a-0/name": "a-0", "hosts/a-0/ssh": "address 22 root key\n", "launcher": "launch"}
    result, events = run_step(tmp_path, "membership", data, LOST="a-0")
    assert events[1:4] == ["end leave a-0", "deleted a-0.node-password.k3s", "start join a-0"], result.stderr


def test_a_new_worker_loses_the_password_of_a_failed_join_before_it_joins(rollout):
    _, events = rollout(dict.fromkeys(POOLS["a"], "1e3"), LOST="b-0")
    assert events[:2] == ["deleted b-0.node-password.k3s", "start join b-0"]


@pytest.mark.parametrize(
    ("outage", "dials", "words"), [("b-0 is powered off", 1, "is powered off"), ("", 3, "b-0 has not answered SSH")]
)
def test_a_worker_that_does_not_answer_is_waited_for_unless_it_is_known_to_be_down(rollout, outage, dials, words):
    error, events = rollout(everyone_at("1e3") | {"b-0": "old"}, outage=outage, DEAD="b-0")
    assert words in error
    assert events.count("start roll b-0") == dials


def test_no_worker_is_dialled_while_the_api_does_not_say_which_have_joined(rollout):
    error, events = rollout({}, API_FAILS="1")
    assert "gave up after 120 s of waiting for the API" in error
    assert events == []


@pytest.mark.parametrize("limit", [1, 2])
def test_nodes_are_drained_max_unavailable_at_a_time(tmp_path, limit):
    script = f"""
        source {SCRIPTS}/lib/drain.sh
        source {SCRIPTS}/lib/parallel.sh
        mkdir -p data/pools/web && echo {limit} >data/pools/web/max-unavailable
        drain() {{ echo start; sleep 0.5; echo end; [[ $1 != stuck ]]; }}
        drain_pool web a b c d e && ! drain_pool web f stuck >/dev/null
    """
    events = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, text=True).split()
    assert (len(events), most_at_once(events)) == (10, limit)


@pytest.mark.parametrize(("progress", "end"), [("$tries", "rolled out"), ("$((tries % 2))", "gave up after 300 s")])
def test_a_wait_for_pods_gets_more_time_for_as_long_as_it_advances(tmp_path, progress, end):
    """Each try takes 100 s of the script's clock."""
    script = f"""
        mkdir -p /run/lock && source {SCRIPTS}/lib/common.sh
        source {SCRIPTS}/lib/progress.sh
        sleep() {{ SECONDS=$((SECONDS + 100)); }}
        check() {{ echo >>log; tries=$(wc -l <log); echo {progress} pods; ((tries > 20)); }}
        wait_while_it_advances 300 pods check && say rolled out
    """
    assert end in subprocess.run(["bash", "-c", script], cwd=tmp_path, text=True, capture_output=True).stderr


@pytest.mark.parametrize(
    ("member", "pods", "complaint"),
    [
        pytest.param("true", "a-0 True\na-1 True\na-2 False", None, id="all that run serve"),
        pytest.param("true", "a-0 True\na-1 False", "Traefik is not ready on a-1", id="one is not ready"),
        pytest.param("true", "a-0 True\na-1 2026-01-01T00:00:00ZTrue", "not ready on a-1", id="one is stopping"),
        pytest.param("true", "a-0 True", None, id="the user's values keep it off one"),
        pytest.param("", "a-0 False", None, id="a new cluster"),
    ],
)
def test_no_node_leaves_before_traefik_serves_on_those_that_stay(tmp_path, member, pods, complaint):
    data = {"wanted": "a-0\na-1\na-2\n", "ingress-nodes": "a-0 {}\na-1 {}\na-2 {}\n", "ingress-taints": ""}
    result, _ = run_step(tmp_path, "ingress", data, MEMBER=member, PODS=pods)
    assert bool(result.returncode) == bool(complaint), result.stderr
    assert (complaint or "") in result.stderr
