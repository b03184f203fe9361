"""Reads an input under the name that it has in version 3 of the module, or under the one from version 2."""

from ..converting.old_config import Part


def either(part: Part, new_name: str, old_name: str) -> str:
    """Returns the name that the file uses."""
    return old_name if old_name in part else new_name


def is_on(part: Part, enable: str, disable: str) -> bool:
    """Reads a switch that is on by default, and whose sense version 3 turned around."""
    return all([part.flag(enable, True), not part.flag(disable, False)])
