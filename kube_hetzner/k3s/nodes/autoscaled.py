"""Nodes that an autoscaler makes: how they join by themselves, and how a change reaches the running nodes."""

from collections.abc import Sequence

from pulumi import Input, Output, Resource

from ...common.yaml_text import to_yaml
from ...engine.reruns import keep_until
from ...engine.scope import Scope
from ...settings.values.kubernetes import permanent_taints
from .. import steps
from ..blueprint import NodeTemplate
from ..config.group_config import GroupConfig
from ..config.k3s_files import node_fields, template_config

# In a unit of its own, so that cloud-init can end, and systemd tries again after a failure.
BOOT_SCRIPT = """#!/bin/sh -e
umask 077
mkdir /var/lib/kube-hetzner-join && cd /var/lib/kube-hetzner-join
echo {} | base64 -d | tar -xzm
systemd-run --unit kube-hetzner-join --same-dir --property Restart=on-failure --property RestartSec=10 bash enlist.sh
"""


class AutoscaledPool:
    def __init__(
        self, scope: Scope, group: GroupConfig, template: NodeTemplate, token: Input[str], peers: Input[str]
    ) -> None:
        self._scope, self._group = scope, group
        self._own: steps.Data = {
            "autoscaled": template.template_hash,
            "fields.yaml": node_fields(template.labels, template.annotations),
            "pool-taints": permanent_taints(template.taints),
        }
        joining = {
            **self._own,
            "template.yaml": to_yaml(
                template_config(pool=group.name, template_hash=template.template_hash, taints=template.taints)
            ),
            "link": template.link.line(""),
            "token": token,
            "peers": peers,
        }
        script = steps.pack("enlist", {**group.files, **joining}).apply(BOOT_SCRIPT.format)
        # Kept, or a newer release's scripts would show as a change.
        trigger = Output.all(group.revision, joining)
        self.boot_script: Output[str] = keep_until(scope, f"{group.name}-boot", script, trigger, secret=True)[0]

    def roll_out(self, login: steps.Target, peer_access: steps.Data, after: Sequence[Resource]) -> Resource:
        """Brings the pool's settings to its nodes from a control plane, since Pulumi knows none of them."""
        pool = self._group.name
        step = steps.Step(self._scope, f"{pool}-follow", "follow", login)
        context = {**peer_access, "pool": pool, **steps.in_folder(f"pools/{pool}", self._group.files)}
        return step.run({**self._own, "revision": self._group.revision}, context=context, after=after)
