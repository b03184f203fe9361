"""The commands of `node_setup`."""

import re

# What a shell does not run: here-documents, quoted text and comments.
_NOT_RUN = r"""(?ms)<<-?\s*['"]?(\w+)['"]?.*?^\s*\1$|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*"""
_STARTS_A_COMMAND = (
    r"(?m)(?:^|[;&|({])[ \t]*(?:(?:then|do|else|sudo|exec|nohup|systemctl|-\S+)[ \t]+)*(?:/usr)?(?:/s?bin/)?"
)
_ENDS_THE_MACHINE = r"(reboot|poweroff|halt|shutdown(?![ \t]+-c))(?=$|[\s;&|)}])"


def command(value: str) -> str:
    script = value.replace("\r\n", "\n")
    if found := re.search(_STARTS_A_COMMAND + _ENDS_THE_MACHINE, re.sub(_NOT_RUN, "_", script)):
        raise ValueError(
            f"runs `{found[1]}`, which would cut the step short and take nodes down undrained. "
            "Run `touch /var/run/reboot-required` instead, and turn addons.kured on: it reboots one drained node at a "
            "time."
        )
    return script
