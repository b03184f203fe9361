"""What a user puts on nodes beside k3s's options: `node_setup` and `registries`, as a step's files."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pulumi import Input, Output

from ...common.yaml_text import to_yaml
from ...settings.model import NodeSetup, Registries
from ...settings.section import Section

# What k3s, its containerd, its kubelet or its unit reads at a start without being told to.
_ALWAYS_READ = ("/etc/rancher/k3s/", "/var/lib/rancher/k3s/agent/etc/", "/etc/default/k3s", "/etc/systemd/system/k3s")


def setup_data(layers: Sequence[NodeSetup]) -> dict[str, Input[str]]:
    """Returns the step's files. Each thing that a user typed is a file of its own, so none needs quoting."""
    data: dict[str, Input[str]] = {}
    for number, setup in enumerate(layers):
        layer = f"setup/{number}"
        for index, (path, file) in enumerate(sorted(setup.files.items())):
            parts = {"path": path, "mode": file.mode, "content": file.content}
            data |= {f"{layer}/files/{index:04}/{part}": value for part, value in parts.items()}
        if setup.packages:
            data[f"{layer}/packages"] = "".join(f"{package}\n" for package in setup.packages)
        for kind, commands in {"commands": setup.commands, "post_commands": setup.post_commands}.items():
            data |= {f"{layer}/{kind}/{index:04}": command for index, command in enumerate(commands)}
    return data


def read_by_k3s(files: Mapping[str, str], configuration: str) -> dict[str, str]:
    """Returns the files that k3s's configuration names, by path or by folder, or that such a file names in turn."""

    def is_named(path: str) -> bool:
        names = "|".join(map(re.escape, filter(None, [path, path.rpartition("/")[0]])))
        return bool(re.search(rf"(?<![-\w./])({names})/?(?![-\w./])", configuration))

    found = {path: content for path, content in files.items() if path.startswith(_ALWAYS_READ) or is_named(path)}
    rest = {path: content for path, content in files.items() if path not in found}
    return found | (read_by_k3s(rest, "\n".join(found.values())) if found else {})


def registries_data(registries: Registries) -> dict[str, Input[str]]:
    def given(section: Any) -> Any:
        if isinstance(section, dict):
            return {name: given(value) for name, value in section.items()}
        if not isinstance(section, Section):
            return section
        return {name: given(value) for name, value in section if isinstance(value, Output) or value}

    # The embedded mirror serves only the registries that are listed.
    mirrors = given(registries.mirrors) or ({"*": {}} if registries.embedded_mirror else {})
    content = {name: part for name, part in {"mirrors": mirrors, "configs": given(registries.configs)}.items() if part}
    return {"registries.yaml": Output.from_input(content).apply(to_yaml)} if content else {}
