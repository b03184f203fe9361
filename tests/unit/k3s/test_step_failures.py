"""What a person reads when a step fails."""

import json
import os
import re
import subprocess
from types import SimpleNamespace

import pytest

from kube_hetzner import KubeHetznerError
from kube_hetzner.k3s.ssh_retries import after_a_failure
from kube_hetzner.k3s.step_failures import explain_failure, is_progress
from kube_hetzner.remote import archives
from tests.archives import SCRIPTS

UNDONE = """web-0: roll: restarting k3s
web-0: roll: waiting for the API
web-0: roll: k3s keeps exiting
Error: flags: unknown flag: --no-such-flag
web-0: roll: going back to the configuration and version that worked
web-0: roll: the change failed and was undone. Correct the setting, or put it back
"""


def providers_error(output, ending="Process exited with status 1"):
    """As pulumi-command words it, where Go's %q quotes the command."""
    return f"{ending}: running {json.dumps(f'{archives.LAUNCHER} roll')}:\n{output}"


def test_the_cause_and_the_repair_come_first_and_nothing_that_was_printed_is_lost():
    message = explain_failure("c-rollout", providers_error(UNDONE))
    title, summary, printed = message.split("\n\n")
    assert title == "the step c-rollout did not succeed."
    assert summary.splitlines() == [
        "  web-0: k3s keeps exiting",
        "  web-0: the change failed and was undone. Correct the setting, or put it back",
    ]
    assert printed.splitlines() == ["All that the step printed:", *(f"  {line}" for line in UNDONE.splitlines())]
    assert "mktemp" not in message


def test_a_step_that_printed_only_its_cause_says_it_once():
    message = explain_failure("c-found", providers_error("head: found: nothing was restored\n"))
    assert message == "the step c-found did not succeed.\n\n  head: nothing was restored"


@pytest.mark.parametrize("output", ["", "web-0: roll: restarting k3s\ncp: No space left on device\n"])
def test_a_step_that_gave_no_reason_says_so(output):
    message = explain_failure("c-rollout", providers_error(output))
    assert "The step gave no reason (Process exited with status 1)" in message
    assert all(line in message for line in output.splitlines())


def test_a_lost_connection_is_named_whatever_the_step_said_before():
    ending = "wait: remote command exited without exit status or exit signal"
    message = explain_failure("c-rollout", providers_error(UNDONE, ending))
    assert f"The connection ended before the step did ({ending})" in message


def test_no_script_fails_with_a_sentence_that_would_be_taken_for_progress():
    scripts = "".join(script.read_text() for script in SCRIPTS.rglob("*.sh"))
    sentences = re.findall(r'\bfail "([^"]*)', scripts)
    assert sentences
    assert list(filter(is_progress, sentences)) == []


def test_the_hook_puts_the_explanation_in_the_place_of_the_latest_error():
    errors = [providers_error(UNDONE), "after 42 failed attempts: connection refused"]
    with pytest.raises(KubeHetznerError, match=r"^the step c-rollout did not succeed"):
        after_a_failure(SimpleNamespace(name="c-rollout", errors=errors))


def test_the_hook_leaves_an_error_of_another_kind_as_it_is():
    assert after_a_failure(SimpleNamespace(name="c-rollout", errors=["ssh: no key found"])) is False


# The journal has a line from long ago, and `systemctl` adds those of k3s. Each line starts with its time.
FAKES = """
    log() { echo "$(date +%s.%6N) $*" >>journal; }
    echo "1 [-]etcd failed" >journal
    journalctl() {
      local since=0
      [[ ! $* =~ --since\\ @([0-9.]+) ]] || since=${BASH_REMATCH[1]}
      awk -v since="$since" '$1 >= since { sub(/^[^ ]* /, ""); print }' journal
    }
    systemctl() {
      case $1 in
        stop) log "the old k3s stops" ;;
        start) for _ in 1 2 3 4; do log "unknown flag"; log "Found left-over process 7"; done ;;
        show) echo 4 ;;
      esac
    }
    flock() { :; }
    refused() { echo "connection refused" && false; }
"""


@pytest.fixture
def failure_of(tmp_path):
    def run(commands):
        """The lines that a step prints which runs these commands. Its lock is in the test's own folder."""
        subprocess.run("base64 -d | tar -xz", shell=True, cwd=tmp_path, input=archive.encode(), check=True)
        common = tmp_path / "lib/common.sh"
        common.write_text(common.read_text().replace("/run/lock/", ""))
        (tmp_path / "roll.sh").write_text(f"{FAKES}\nsource lib/common.sh\nsource lib/service.sh\n{commands}")
        result = subprocess.run(
            ["bash", "roll.sh"], cwd=tmp_path, env={"PATH": os.defpath}, text=True, capture_output=True, timeout=30
        )
        assert result.returncode == 1, result.stderr
        return [line.removeprefix("head: roll: ") for line in result.stderr.splitlines()]

    archive = archives.archive("roll", {"name": "head", "role": "server"})
    return run


def test_a_k3s_that_keeps_exiting_shows_each_line_since_its_start_once(failure_of):
    assert failure_of("start_k3s; wait_for 9 'the API' refused") == [
        "waiting for the API",
        "k3s keeps exiting. The end of its journal, below, says why",
        "The end of the journal of k3s, since this step started it:",
        "unknown flag",
    ]


def test_a_long_journal_is_cut_to_its_end(failure_of):
    lines = failure_of("start_k3s; for n in {1..40}; do log $n; done; log 1; fail 'it broke'")
    assert lines[2:] == [*map(str, range(17, 41)), "1"]


def test_a_wait_for_the_api_shows_the_journal_since_the_step_began(failure_of):
    assert failure_of("log 'etcd is slow'; wait_for 0 'the API' refused")[2:] == [
        "connection refused",
        "The end of the journal of k3s, since this step began:",
        "etcd is slow",
    ]


def test_a_failure_that_has_nothing_to_do_with_k3s_shows_only_its_own_log(failure_of):
    commands = "log 'all is well'; echo 'curl: 404' >last-try; fail 'could not download'"
    assert failure_of(commands) == ["could not download", "curl: 404"]


def test_the_output_of_a_wait_that_succeeded_is_not_shown_with_a_later_failure(failure_of):
    assert failure_of("wait_for 9 'the API' echo ok; fail 'it broke'") == ["it broke"]
