"""The administrator's credentials, and the wait until they can be used from here."""

import base64
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pulumi import Input, Output, Resource
from pulumi_command import local

from ..common import keys
from ..engine.outputs import fingerprint
from ..engine.reruns import Rerun
from ..engine.scope import Scope
from ..engine.stashes import keep
from ..state.kept import DIGEST_VARIABLE
from . import steps
from .nodes.node import last_line_of

# A certificate cannot be revoked, but its group's rights can, unless that is system:masters.
ADMIN_GROUPS = "kube-hetzner:admins:"


class Admin:
    """The administrator's key is made here, so no step prints it. A control plane signs it for the CA's lifetime."""

    def __init__(self, scope: Scope, login: steps.Target, generation: int, after: Sequence[Resource]) -> None:
        self._scope = scope
        suffix = f"-{generation}" if generation else ""
        # It is never protected, because rotating the credentials deletes this key.
        self.key: Output[str] = keep(
            scope, f"admin-key{suffix}", Output.secret(keys.new_client_key()), protect=False
        ).output
        data: steps.Data = {"request.pem": self.key.apply(_request)}
        step = steps.Step(scope, f"kubeconfig{suffix}", "kubeconfig", login).run_once(data, after=after)
        pems = last_line_of(step, "credentials").apply(
            lambda line: [base64.b64decode(p).decode() for p in line.split()]
        )
        self.ca_certificate: Output[str] = pems[0]
        self.certificate: Output[str] = pems[1]
        # A step of its own, so that undoing an edit whose `up` failed gives the earlier certificate its rights back.
        data = {"admin.crt": self.certificate, "groups": ADMIN_GROUPS}
        self.authorized = steps.Step(scope, "admins", "admins", login).run(data)
        # The credentials for a control plane that must act on the cluster before it has joined.
        self.files: steps.Data = {"ca.crt": self.ca_certificate, "admin.crt": self.certificate, "admin.key": self.key}

    def probe(
        self, child: str, endpoint: Output[str], *, ip: Input[str], rerun_on: Input[Any], after: steps.Prerequisites
    ) -> local.Command:
        """Waits until the API answers. The Kubernetes provider tries its address once, so it must wait for this."""
        name = self._scope.name(child)
        rerun = Rerun(self._scope, "Command", name, Output.json_dumps([endpoint, rerun_on]))
        job = Output.json_dumps({"endpoint": endpoint, "ip": ip, "files": self.files})
        return local.Command(
            name,
            interpreter=rerun.input("interpreter", [sys.executable, "-I"]),
            create=rerun.input("create", str(Path(__file__).with_name("probe.py"))),
            environment=rerun.input("environment", {DIGEST_VARIABLE: rerun.digest}),
            stdin=Output.secret(rerun.input("stdin", job)),
            add_previous_output_in_env=False,
            opts=rerun.options(after),
        )


def _request(key: str) -> str:
    """Returns a signing request. Each key has its own group, so no setting or restore brings a revoked key back."""
    return keys.signing_request(key, user="kube-hetzner-admin", group=ADMIN_GROUPS + fingerprint(key)[:12])
