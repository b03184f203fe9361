"""A preview as Markdown, for people who may read a repository and not its secrets.

It has only our own sentences and the names of resources. Whatever else a program or a plugin prints may quote a secret.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ...errors import REFUSAL_HEADING
from ..commands.pending_edits import OUTCOMES, describe_step, types_in

MAX_BLOCK = 9000  # Characters. GitHub takes 65,536 in a comment, and a pull request may have several summaries.
_OUR_COMPONENT = "kube-hetzner:index:"
_STEPS = ("pulumi:index:Stash", "command:", "pulumi:providers:")  # What our components keep and run.


@dataclass(frozen=True)
class Summary:
    stack: str
    has_failed: bool
    refusals: Sequence[str]
    notes: Sequence[str]  # The changed settings, the risks and the cost.
    changes: Sequence[str]

    @classmethod
    def of(cls, stack: str, preview: Mapping[str, Any], *, has_failed: bool) -> Self:
        refusals, notes = [], []
        for diagnostic in preview.get("diagnostics", []):
            text, severity = diagnostic["message"].strip(), diagnostic.get("severity")
            if severity == "error" and text.removeprefix("error: ").startswith(REFUSAL_HEADING):
                refusals.append(text.removeprefix("error: "))
            elif severity in ("info", "warning") and _type_of(diagnostic.get("urn", "")).startswith(_OUR_COMPONENT):
                notes.append(text)
        steps = {step["urn"]: step for step in preview.get("steps", []) if step["op"] in OUTCOMES}
        changes = [describe_step(step) for urn, step in steps.items() if not _is_our_step(urn)]
        if hidden := len(steps) - len(changes):
            changes.append(f"The cluster's own steps and records that would change: {hidden}.")
        return cls(stack, has_failed, [*dict.fromkeys(refusals)], [*dict.fromkeys(notes)], changes)

    def markdown(self) -> str:
        parts = [f"### Preview of `{self.stack}`"]
        if self.refusals:
            parts += ["**This change is refused.**", _block(self.refusals)]
        elif self.has_failed:
            parts.append("**The preview has failed.** The job's log says why.")
        elif not self.changes:
            parts.append("Nothing changes.")
        if self.notes:
            parts.append(_block(self.notes))
        if self.changes and not self.has_failed:
            parts.append(f"<details><summary>The resources that change</summary>\n\n{_block(self.changes)}\n</details>")
        return "\n\n".join(parts) + "\n"


def _type_of(urn: str) -> str:
    return types_in(urn)[-1] if urn else ""


def _is_our_step(urn: str) -> bool:
    return any(each.startswith(_OUR_COMPONENT) for each in types_in(urn)) and _type_of(urn).startswith(_STEPS)


def _block(lines: Sequence[str]) -> str:
    """Returns a code block, in which no text of the user's becomes a link or a mention, or ends the block."""
    text = "\n".join(lines)
    if len(text) > MAX_BLOCK:
        text = f"{text[:MAX_BLOCK]}\n`pulumi preview` shows the rest."
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
