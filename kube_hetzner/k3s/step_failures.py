"""Words the failure of a step for a person: the cause and the repair first, and then what the step printed.

The command provider's own error starts with the shell command that unpacks the step, which is the same for every step.
"""

import re
import textwrap

from ..remote.archives import SOURCES

# The provider writes how the command ended, the command in quotes on the same line, and then all of its output.
_PROVIDERS_ERROR = re.compile(r"""(?P<ending>[^\n]*?): running ["'][^\n]*:(?:\n|$)(?P<output>.*)""", re.DOTALL)
# A script tells of its progress with a sentence such as "restarting k3s". Its other sentences tell of trouble.
_PROGRESS = re.compile(r"(?!\w+thing )[a-z]+ing( |$)")


def explain_failure(step: str, error: str) -> str | None:
    """Returns the message for a step that ran and failed, or None if the provider's error is of another kind."""
    if not (failure := _PROVIDERS_ERROR.match(error)):
        return None
    printed = failure["output"].strip("\n").splitlines()
    troubles = {line: trouble for line in printed if (trouble := _trouble_in(line))}
    summary = list(troubles.values())
    if "exited with status" not in failure["ending"]:
        summary.append(
            f"The connection ended before the step did ({failure['ending']}). Run `up` again. If that fails too, "
            "run `kube-hetzner status`."
        )
    elif not summary:
        summary.append(
            f"The step gave no reason ({failure['ending']}). Run `up` again. If that fails too, run "
            "`kube-hetzner status`."
        )
    paragraphs = [f"the step {step} did not succeed.", _indented(summary)]
    if any(line not in troubles for line in printed):
        paragraphs.append(f"All that the step printed:\n{_indented(printed)}")
    return "\n\n".join(paragraphs)


def is_progress(sentence: str) -> bool:
    return bool(_PROGRESS.match(sentence))


def _trouble_in(line: str) -> str | None:
    """Returns the node and the sentence of a script's line `NODE: SCRIPT: SENTENCE`, unless it tells of progress."""
    said = re.fullmatch(r"(\S+): (\S+): (.+)", line)
    if not said or f"{said[2]}.sh" not in SOURCES or is_progress(said[3]):
        return None
    return f"{said[1]}: {said[3]}"


def _indented(lines: list[str]) -> str:
    return textwrap.indent("\n".join(lines), "  ")
