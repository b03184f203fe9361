"""Runs a script on a host. Script and data travel as files in an archive on stdin.

So nothing that a user typed is ever part of a shell command, and an error, which quotes the command, shows no secret.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pulumi import Input, Output, Resource, ResourceHookBinding, ResourceOptions
from pulumi_command import remote

from ..engine.outputs import resolved
from ..engine.reruns import Rerun
from ..engine.scope import Scope
from ..remote.archives import LAUNCHER, archive
from ..state.kept import digest_in
from .blueprint import HostLogin

T = TypeVar("T")

Data = Mapping[str, Input[str]]
Prerequisites = Sequence[Input[Resource]]
Target = HostLogin | Output[HostLogin]  # The host of a step, which may be chosen only while the program runs.

# Pauses between dials grow to 5 s: about 3 minutes against a closed port, and 7 against dropped packets.
DIAL_ERROR_LIMIT = 42
DIAL_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class Step:
    """A script and the host that it runs on. A newer script, or another way to log in, does not run it again."""

    scope: Scope
    name: str  # It is stored in users' state.
    script: str
    login: Target
    with_controller: bool = False  # The script makes one of a control plane's decisions.
    # Without this, the archive is secret only if some of its data is. Encrypted, it takes a third more of the state.
    is_always_secret: bool = True

    def run_once(
        self,
        data: Data,
        *,
        machine_id: Input[str] | None = None,
        after: Prerequisites = (),
        protect: bool | None = False,
    ) -> remote.Command:
        """Runs the script once, or with a `machine_id` once on each machine that takes the host's place."""
        options = self.scope.options(
            ignore_changes=["*"],
            replacement_trigger=machine_id,
            depends_on=list(after),
            protect=protect,
            hooks=self._hooks,
        )
        return self._command(self._archive(data), self._connection, options, create=self._launcher)

    def run(self, desired: Data, *, context: Data | None = None, after: Prerequisites = ()) -> remote.Command:
        """Runs again whenever `desired` changes. `context` is what else the script needs, such as credentials."""
        rerun = Rerun(self.scope, "Command", self.scope.name(self.name), resolved(desired))
        create = rerun.input("create", Output.concat(self._launcher, " ", rerun.digest))
        stdin: Output[Any] = Output.secret(rerun.input("stdin", self._archive({**(context or {}), **desired})))
        connection = rerun.input("connection", Output.from_input(self._connection))
        return self._command(stdin, connection, rerun.options(after, hooks=self._hooks), create=create)

    def run_on_change(self, archive: Output[str], *, machine_id: Input[str], after: Prerequisites) -> remote.Command:
        """Runs when `archive` changes. With no `create`, it does not connect to a new machine."""
        options = self.scope.options(replacement_trigger=machine_id, depends_on=list(after), hooks=self._hooks)
        return self._command(archive, self._connection, options, update=self._launcher)

    def _command(
        self,
        stdin: Output[str],
        connection: Input[remote.ConnectionArgs],
        options: ResourceOptions,
        *,
        create: Input[str] | None = None,
        update: Input[str] | None = None,
    ) -> remote.Command:
        """Registers the step's resource. With no `update`, the provider runs `create` for an update too."""
        return remote.Command(
            self.scope.name(self.name),
            create=create,
            update=update,
            stdin=stdin,
            connection=connection,
            logging=remote.Logging.STDERR,
            add_previous_output_in_env=False,
            opts=options,
        )

    def _archive(self, data: Data) -> Output[str]:
        packed = pack(self.script, data, with_controller=self.with_controller)
        return Output.secret(packed) if self.is_always_secret else packed

    @property
    def _hooks(self) -> ResourceHookBinding | None:
        return self.scope.step_hooks(self.scope.name(self.name), self.login)

    @property
    def _connection(self) -> Input[remote.ConnectionArgs]:
        return self._from_login(_connection)

    @property
    def _launcher(self) -> Input[str]:
        return self._from_login(lambda login: f"{'' if login.user == 'root' else 'sudo -n '}{LAUNCHER} {self.script}")

    def _from_login(self, derive: Callable[[HostLogin], T]) -> Input[T]:
        return self.login.apply(derive) if isinstance(self.login, Output) else derive(self.login)


def last_run(step: remote.Command) -> Output[str]:
    """Returns a text that changes whenever a step of `Step.run` runs."""
    return Output.concat(step.id, Output.unsecret(step.create.apply(lambda command: digest_in(command or ""))))


def pack(script: str, data: Data, *, with_controller: bool = False) -> Output[str]:
    return resolved(data).apply(lambda known: archive(script, known, with_controller=with_controller))


def lines(items: Input[Sequence[Input[str]]]) -> Output[str]:
    return resolved(items).apply(lambda known: "".join(f"{item}\n" for item in known))


def distinct_lines(*lists: Input[Sequence[Input[str]]]) -> Output[str]:
    return lines(resolved(lists).apply(lambda known: list(dict.fromkeys(item for each in known for item in each))))


def in_folder(folder: str, data: Data) -> Data:
    return {f"{folder}/{name}": text for name, text in data.items()}


def _connection(login: HostLogin) -> remote.ConnectionArgs:
    proxy = remote.ProxyConnectionArgs(**_hop(login.bastion)) if login.bastion else None
    return remote.ConnectionArgs(**_hop(login), proxy=proxy)


def _hop(login: HostLogin) -> dict[str, Any]:
    return {
        "host": login.address,
        "port": login.port,
        "user": login.user,
        "host_key": login.host_key,
        "private_key": login.private_key,
        "private_key_password": login.passphrase,
        "dial_error_limit": DIAL_ERROR_LIMIT,
        "per_dial_timeout": DIAL_TIMEOUT_SECONDS,
    }
