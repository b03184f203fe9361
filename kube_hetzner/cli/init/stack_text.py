"""A stack file, with a comment on each setting, and its schema.

The keys start with the project's name, because that is where `pulumi config set` reads and writes them.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from ...common.names import camel_case
from ...common.yaml_text import to_yaml
from ...engine.stack_config import NAMESPACE
from .spelling import respelled
from .stacks import NewStack
from .telling import wrapped

SCHEMA_FILE = "kube-hetzner.schema.json"

# Every other setting gets its description from the schema.
_COMMENTS = {
    "name": "The servers and the kubeconfig's context are named after this. Do not change it once the cluster exists.",
    "samplePage": "The DNS name of the page that sample_page.py serves. Take this key out to remove the page.",
    "controlPlane": "The servers that run etcd and the Kubernetes API. Their count is odd, and three survive the loss "
    "of one. With no serverType, they are of the cheapest type in stock that has 4 GB.",
    "nodePools": "The workers, in pools that you name. A new serverType replaces a pool's servers, and drains the old.",
    "api": "How the Kubernetes API is reached. A load balancer keeps its address up while a control plane is down.",
    "ingress": "How HTTP and HTTPS reach Traefik. With proxyProtocol, pods see the client's address.",
    "healing": "When a node dies, the control planes move its pods and volumes, and restart a server that hangs. To be "
    "told of that, run: pulumi config set --secret --path alerts.webhook",
    "protect": "If true, the cluster can be neither destroyed nor rebuilt. A change counts after `pulumi up`.",
}
_SUGGESTIONS: dict[str, tuple[str, Any]] = {
    "nodePools": ("Add workers.", {"worker": {"count": 2}}),
    "firewall": (
        "Let only your own addresses use SSH. They must include the machine that runs Pulumi.",
        {"sshSources": ["203.0.113.7/32"]},
    ),
    "addons": (
        "Get certificates from Let's Encrypt.",
        {"certManager": {"enabled": True, "acmeEmail": "you@example.com"}},
    ),
}


class _BlockDumper(yaml.SafeDumper):
    """Writes text of several lines as a block, even with the tabs and trailing spaces for which PyYAML would not."""

    def choose_scalar_style(self) -> Any:
        event: Any = self.event
        text = event.value
        # A block that keeps its last empty lines would also keep the empty line before the next setting.
        is_a_block = (
            re.match(r"\S.*\n", text) and not text.endswith("\n\n") and re.sub(r"[\t\n]", "", text).isprintable()
        )
        return "|" if is_a_block and not self.simple_key_context else super().choose_scalar_style()


def schema_for(project: str, template: str) -> str:
    """Returns the schema of our own stack files, with the project's name before each setting."""
    schema = json.loads(template)
    config = schema["properties"]["config"]
    config["properties"] = {
        f"{project}:{key.removeprefix(f'{NAMESPACE}:')}": setting for key, setting in config["properties"].items()
    }
    return json.dumps(schema, indent=1) + "\n"


def stack_text(stack: NewStack, schema: str) -> str:
    page = {"samplePage": stack.sample_host} if stack.sample_host else {}
    settings = {"name": stack.cluster_name, **page, **respelled(stack.settings, camel_case)}
    head = [f"yaml-language-server: $schema={SCHEMA_FILE}", *wrapped(stack.purpose)]
    head += wrapped("To change it, edit this file and run `pulumi up`. An editor completes settings from the schema.")
    for note in stack.notes:
        head += ["", *note.lines()]
    blocks = "\n".join(_blocks(stack.project, settings, json.loads(schema)))
    blocks = re.sub(r"(?m)^(?=.)", "  ", blocks)
    return f"{_commented(head)}config:\n{blocks}"


def _blocks(project: str, settings: Mapping[str, Any], schema: Mapping[str, Any]) -> Iterator[str]:
    described = schema["properties"]["config"]["properties"]
    # A setting comes last. When Pulumi saves the file, it moves a comment at the end out from under `config`.
    *others, last = settings
    for key in (*others, *(key for key in _SUGGESTIONS if key not in settings), last):
        if key in settings:
            comment = _COMMENTS.get(key) or described[f"{project}:{key}"]["description"]
            yield _commented(wrapped(comment)) + _setting(f"{project}:{key}", settings[key])
        else:
            comment, example = _SUGGESTIONS[key]
            yield _commented([*wrapped(comment), *_setting(f"{project}:{key}", example).splitlines()])


def _setting(key: str, value: Any) -> str:
    # The nodes remember which text needs quotes for Pulumi to read it as text.
    nodes: Any = yaml.compose(to_yaml({key: value}, sort_keys=False), yaml.SafeLoader)
    return str(yaml.serialize(nodes, Dumper=_BlockDumper, allow_unicode=True, width=10**9))


def _commented(lines: list[str]) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in lines)
