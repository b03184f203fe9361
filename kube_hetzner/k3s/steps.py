"""Runs a script on a host. Script and data travel as files in an archive on stdin.

So nothing that a user typed is ever part of a shell command, and an error, which quotes the command, shows no secret.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, Unpack

from pulumi import Input, Output, Resource
from pulumi_command import remote

from ..engine.outputs import resolved
from ..engine.scope import Options, Scope
from .archives import LAUNCHER, archive
from .blueprint import Login

T = TypeVar("T")

Data = Mapping[str, Input[str]]
Prerequisites = Sequence[Input[Resource]]
Target = Login | Output[Login]  # The host of a step, which may be chosen only while the program runs.

# Raise this with a change of the scripts that must reach the nodes that exist. `roll` then runs on each of them, and
# restarts nothing.
SCRIPTS_REVISION = 2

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
        """With a `machine_id`, it runs once on each machine that takes the host's place."""
        return self._run(data, replacement_trigger=machine_id, depends_on=list(after), protect=protect)

    def run(self, desired: Data, *, context: Data | None = None, after: Prerequisites = ()) -> remote.Command:
        """Runs again whenever `desired` changes. `context` is what else the script needs, such as credentials."""
        data = {**(context or {}), **desired}
        return self._run(data, replacement_trigger=resolved(desired), depends_on=list(after))

    def run_on_change(self, archive: Output[str], *, machine_id: Input[str], after: Prerequisites) -> remote.Command:
        """Runs when `archive` changes. With no `create`, it does not connect to a new machine."""
        return self._command(archive, update=self._launcher, replacement_trigger=machine_id, depends_on=list(after))

    def _run(self, data: Data, **options: Unpack[Options]) -> remote.Command:
        options["ignore_changes"] = ["*"]
        stdin = pack(self.script, data, with_controller=self.with_controller)
        return self._command(Output.secret(stdin) if self.is_always_secret else stdin, create=self._launcher, **options)

    def _command(
        self,
        stdin: Output[str],
        *,
        create: Input[str] | None = None,
        update: Input[str] | None = None,
        **options: Unpack[Options],
    ) -> remote.Command:
        name = self.scope.name(self.name)
        options["hooks"] = self.scope.step_hooks(name, self.login)
        return remote.Command(
            name,
            create=create,
            update=update,
            stdin=stdin,
            connection=self._from_login(_connection),
            logging=remote.Logging.STDERR,
            add_previous_output_in_env=False,
            opts=self.scope.options(**options),
        )

    @property
    def _launcher(self) -> Input[str]:
        return self._from_login(lambda login: f"{'' if login.user == 'root' else 'sudo -n '}{LAUNCHER} {self.script}")

    def _from_login(self, derive: Callable[[Login], T]) -> Input[T]:
        return self.login.apply(derive) if isinstance(self.login, Output) else derive(self.login)


def pack(script: str, data: Data, *, with_controller: bool = False) -> Output[str]:
    return resolved(data).apply(lambda known: archive(script, known, with_controller=with_controller))


def lines(items: Input[Sequence[Input[str]]]) -> Output[str]:
    return resolved(items).apply(lambda known: "".join(f"{item}\n" for item in known))


def distinct_lines(*lists: Input[Sequence[Input[str]]]) -> Output[str]:
    return lines(resolved(lists).apply(lambda known: list(dict.fromkeys(item for each in known for item in each))))


def in_folder(folder: str, data: Data) -> Data:
    return {f"{folder}/{name}": text for name, text in data.items()}


def _connection(login: Login) -> remote.ConnectionArgs:
    proxy = remote.ProxyConnectionArgs(**_hop(login.bastion)) if login.bastion else None
    return remote.ConnectionArgs(**_hop(login), proxy=proxy)


def _hop(login: Login) -> dict[str, Any]:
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
