"""When to dial a node: not at all if it is known to be down, and again where the command provider gave up too soon."""

import asyncio
import contextlib
import re
import time

from pulumi import ErrorHookArgs, Output, ResourceHookArgs, ResourceHookBinding, log

from ..engine.hooks import Hook, bind
from ..engine.scope import Scope
from ..engine.sdk import value_of
from ..errors import KubeHetznerError
from ..state.names import PREPARE
from .step_failures import explain_failure
from .steps import Target

# A round is 3 minutes against a closed port. A server with no public address, or from a snapshot, has taken 15 to boot.
ROUNDS_FOR_A_NEW_SERVER = 5
ROUNDS_AFTER_A_RESET = 2
BOOT_SECONDS = 45  # On an ordinary day, a new server has opened its SSH port by then.

_NO_ANSWER = r"(?i)refused|timed? ?out|no route to host|unreachable|connect failed"


def advice(step: str, error: str, rounds: int) -> tuple[bool, str] | None:
    """Returns whether to dial again after so many rounds and what to tell the user, or None if the step connected."""
    if not (failure := re.match(r"[^\n]*?(proxy: )?after \d+ failed attempts: ([^\n]*)", error)):
        return None
    through_bastion, cause = failure.groups()
    if through_bastion and "handshake failed" in cause:
        # The provider repeats the handshake on the same connection, so its last error says nothing of the first.
        return rounds < ROUNDS_AFTER_A_RESET, (
            "The SSH handshake through the gateway or bastion failed. Either the connection was reset, which another "
            "`up` cures, or the node refused the key or has another host key."
        )
    if re.search(_NO_ANSWER, cause):
        return step.endswith(PREPARE) and rounds < ROUNDS_FOR_A_NEW_SERVER, (
            "SSH does not answer. A new server may still be booting. Otherwise check that it is on, and that "
            "firewall.ssh_sources has this machine's address. To replace a node that is dead, run "
            "`kube-hetzner replace NODE`."
        )
    return None


class SshRetries:
    def __init__(self, scope: Scope) -> None:
        self._logins: dict[str, Target] = {}
        self._awaited: set[str] = set()
        self._hooks = bind(
            Hook(scope.name("is-up"), self._check, ["before_create", "before_update"]),
            Hook(scope.name("redial"), after_a_failure, ["on_error"]),
        )

    def hooks(self, step: str, login: Target) -> ResourceHookBinding | None:
        self._logins[step] = login
        return self._hooks

    async def _check(self, args: ResourceHookArgs) -> None:
        login = await value_of(Output.from_input(self._logins[args.name]))
        assert login
        for hop in (login.bastion, login):
            if hop and hop.outage and (outage := await hop.outage()):
                raise KubeHetznerError(outage)
        # Only a server that we have ordered has an `outage`. A machine of the user's is not booting.
        if args.name.endswith(PREPARE) and login.outage and not login.bastion and args.name not in self._awaited:
            self._awaited.add(args.name)
            await await_open_port(str(await value_of(Output.from_input(login.address))), login.port, BOOT_SECONDS)


async def await_open_port(address: str, port: int, seconds: float) -> None:
    """Returns when the port opens, or after so many seconds. The provider would notice up to 5 s later."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            _, connection = await asyncio.wait_for(asyncio.open_connection(address, port), 2)
            connection.close()
            return
        await asyncio.sleep(0.25)


def after_a_failure(args: ErrorHookArgs) -> bool:
    """Returns whether to try the step again. Only a step that could not connect is safe: it has done nothing."""
    latest = args.errors[0]
    if found := advice(args.name, latest, len(args.errors)):
        again, explanation = found
        log.warn(f"{args.name}: {explanation}")
        return again
    if message := explain_failure(args.name, latest):
        # Pulumi shows a hook's error in the place of the provider's. What it records in the state depends only on the
        # provider's answer, so the state is the same as if the hook had returned False.
        raise KubeHetznerError(message)
    return False
