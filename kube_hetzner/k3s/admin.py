"""The administrator's credentials, and the wait until they can be used from here."""

import base64
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pulumi import Input, Output, Resource
from pulumi_command import local

from .. import keys
from ..scope import Scope
from . import steps
from .blueprint import Login
from .node import reported

# A group of our own, since nothing can take the rights of system:masters away.
ADMIN_GROUP = "kube-hetzner:admins:0"


class Admin:
    """The key is made here, so no step prints it. A control plane signs it for as long as the CA lasts."""

    def __init__(self, scope: Scope, login: Login, after: Sequence[Resource]) -> None:
        self._scope = scope
        self.key = scope.remember("admin-key", keys.new_client_key(), secret=True)
        request = self.key.apply(lambda key: keys.signing_request(key, user="kube-hetzner-admin", group=ADMIN_GROUP))
        data: steps.Data = {"request.pem": request, "group": ADMIN_GROUP}
        step = steps.run(scope, "kubeconfig", "kubeconfig", login, data, again_for=None, after=after)
        pems = reported(step, "credentials").apply(lambda line: [base64.b64decode(p).decode() for p in line.split()])
        self.ca_certificate: Output[str] = pems[0]
        self.certificate: Output[str] = pems[1]

    @property
    def files(self) -> steps.Data:
        """For a control plane that must act on the cluster before it has joined."""
        return {"ca.crt": self.ca_certificate, "admin.crt": self.certificate, "admin.key": self.key}

    def probe(
        self, child: str, endpoint: Output[str], *, ip: Input[str], again_for: Input[Any], after: Sequence[Resource]
    ) -> local.Command:
        """The Kubernetes provider tries its address once, so it must not start before this step ends."""
        return local.Command(
            self._scope.name(child),
            interpreter=[sys.executable, "-I"],
            create=str(Path(__file__).with_name("probe.py")),
            stdin=Output.json_dumps({"endpoint": endpoint, "ip": ip, "ca": self.ca_certificate}),
            add_previous_output_in_env=False,
            opts=self._scope.options(
                ignore_changes=["*"],
                replacement_trigger=Output.json_dumps([endpoint, again_for]),
                depends_on=list(after),
            ),
        )
