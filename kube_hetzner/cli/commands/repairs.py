"""Turns a repair into the command that carries it out. The command names the stack as the user did."""

import re

from ...common.names import camel_case
from ...diagnosis.commands import our_arguments, pulumi_arguments
from ...diagnosis.finding import Action, Repair
from ...settings.secrecy import is_secret
from ..stack.pulumi_cli import Stack
from ..survey.bucket import path_of_setting

_SOURCES = {Action.ADMIT_TO_SSH: ["ssh"], Action.ADMIT_TO_API: ["api"], Action.ADMIT_TO_SSH_AND_API: ["ssh", "api"]}
_OF_THE_BUCKET = {
    Action.ADD_BUCKET: ["endpoint", "bucket", "access_key", "secret_key"],
    Action.SET_BUCKET_NAME: ["bucket"],
    Action.SET_BUCKET_KEYS: ["access_key", "secret_key"],
}


def command_for(repair: Repair, stack: Stack) -> str:
    if arguments := our_arguments(repair):
        return stack.our_command(*arguments)
    if arguments := pulumi_arguments(repair):
        return stack.pulumi_command(*arguments)
    if repair.action in _SOURCES:
        edits = [command for service in _SOURCES[repair.action] for command in _ask_for_a_source(stack, service)]
    else:
        edits = _ask_about_the_bucket(stack, *_OF_THE_BUCKET[repair.action])
    return " && ".join([*edits, stack.pulumi_command("up")])


def _config(stack: Stack, verb: str, *arguments: str) -> str:
    return stack.pulumi_command("config", verb, "--path", *arguments)


def _ask_about_the_bucket(stack: Stack, *settings: str) -> list[str]:
    """Returns commands that ask for each value, so that no key stands in the shell's history."""
    configuration = stack.configuration()

    def ask(setting: str) -> str:
        flags = ["--secret"] if is_secret(f"backups.s3.{setting}") else []
        return _config(stack, "set", *flags, path_of_setting(configuration, camel_case(setting)))

    return [*map(ask, settings)]


def _ask_for_a_source(stack: Stack, service: str) -> list[str]:
    """Returns the commands that add to the firewall's sources. There are none if the program sets the sources."""
    settings = {
        f"{key}.{spelt}": sources
        for key, section in stack.configuration().items()
        if key.partition(":")[2] == "firewall" and isinstance(section, dict)
        for spelt, sources in section.items()
        if re.fullmatch(rf"(?i){service}[-_]?sources", spelt)
    }
    for path, sources in settings.items():
        if isinstance(sources, list):
            return [_config(stack, "set", f"{path}[{len(sources)}]")]
        # A single value may stand for a list, and Pulumi cannot add to such a value.
        as_a_list = [_config(stack, "rm", path), _config(stack, "set", f"{path}[0]", str(sources))]
        return [*as_a_list, _config(stack, "set", f"{path}[1]")]
    return []
