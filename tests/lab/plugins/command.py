"""The command plugin: `remote.Command` over real SSH, and `local.Command`."""

import contextlib
import io
import itertools
import logging
import os
import secrets
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import paramiko
from pulumi.runtime import proto

from .rpc import Failure, Provider, serve, status


class Command:
    named, replaces, completes = False, ("triggers",), ()

    def create(self, inputs):
        return secrets.token_hex(8), self._run(inputs.get("create"), inputs)

    def read(self, id, state):
        return state

    def preview_update(self, olds, news):
        return news

    def update(self, id, olds, news):
        return self._run(news.get("update") or news.get("create"), news)

    def delete(self, id, state):
        self._run(state.get("delete"), state)

    def _run(self, command, inputs):
        if not command:
            return inputs | {"stdout": "", "stderr": ""}
        code, stdout, stderr = self.execute(command, inputs)
        shown = inputs.get("logging", "stdoutAndStderr").lower()
        for line in (stdout * ("stdout" in shown) + stderr * ("stderr" in shown)).splitlines():
            status(self.urn, line)
        if code:
            raise Failure(f"Process exited with status {code}: running {command!r}:\n{stdout}{stderr}")
        return inputs | {"stdout": stdout.removesuffix("\n"), "stderr": stderr.removesuffix("\n")}


class Local(Command):
    def execute(self, command, inputs):
        result = subprocess.run(
            [*inputs.get("interpreter", ["/bin/sh", "-c"]), command],
            input=inputs.get("stdin", ""),
            cwd=inputs.get("dir"),
            env=os.environ | inputs.get("environment", {}),
            capture_output=True,
            text=True,
        )
        return result.returncode, result.stdout, result.stderr


class Remote(Command):
    def execute(self, command, inputs):
        if inputs.get("environment"):
            raise Failure("could not set environment variable: ssh: setenv failed")
        connection = inputs["connection"]
        with contextlib.ExitStack() as open_connections, ThreadPoolExecutor(2) as readers:
            if "proxy" in connection:
                with _blaming_the_proxy():
                    transport = dial_through(open_connections.enter_context(dial(connection["proxy"])), connection)
            else:
                transport = dial(connection)
            session = open_connections.enter_context(transport).open_session()
            session.exec_command(command)
            streams = [readers.submit(file.read) for file in (session.makefile(), session.makefile_stderr())]
            with contextlib.suppress(OSError):
                session.sendall(inputs.get("stdin", "").encode())
                session.shutdown_write()
            return session.recv_exit_status(), *(stream.result().decode(errors="replace") for stream in streams)


def dial(connection):
    keys = _keys(connection)
    address, timeout = (connection["host"], connection.get("port", 22)), connection.get("perDialTimeout", 15)
    return _retry(connection, lambda: _shake_hands(socket.create_connection(address, timeout), connection, keys))


def dial_through(bastion, connection):
    """The real plugin repeats a handshake that failed on the same connection, which is dead by then."""
    keys, address = _keys(connection), (connection["host"], connection.get("port", 22))
    link = _retry(connection, lambda: bastion.open_channel("direct-tcpip", address, ("", 0)))
    return _retry(connection, lambda: _shake_hands(link, connection, keys))


@contextlib.contextmanager
def _blaming_the_proxy():
    try:
        yield
    except Failure as failure:
        raise Failure(f"proxy: {failure}") from None


def _retry(connection, attempt):
    for failures in itertools.count():
        try:
            return attempt()
        except (OSError, EOFError, paramiko.SSHException) as error:
            if failures == connection.get("dialErrorLimit", 10):
                raise Failure(f"after {failures} failed attempts: {error}") from None
            time.sleep(min(0.1 * 1.5**failures, 5))
    return None


def _keys(connection):
    keys = []
    if text := connection.get("privateKey"):
        for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
            with contextlib.suppress(paramiko.SSHException, ValueError):
                keys = keys or [kind.from_private_key(io.StringIO(text), connection.get("privateKeyPassword"))]
        if not keys:
            raise Failure("ssh: cannot read the private key")
    if path := connection.get("agentSocketPath") or os.environ.get("SSH_AUTH_SOCK"):
        agent, link = paramiko.agent.AgentSSH(), socket.socket(socket.AF_UNIX)
        if link.connect_ex(path):
            raise Failure(f"dial unix {path}: cannot connect")
        agent._connect(link)
        keys += agent.get_keys()
    return keys


def _shake_hands(link, connection, keys):
    with contextlib.ExitStack() as on_failure:
        transport = on_failure.enter_context(paramiko.Transport(link))
        pinned = connection.get("hostKey", "").split()[:2]
        if pinned:
            transport.get_security_options().key_types = pinned[:1]
        try:
            transport.start_client(timeout=30)
        except (OSError, EOFError, paramiko.SSHException) as error:
            raise paramiko.SSHException(f"ssh: handshake failed: {error}") from None
        if pinned and transport.get_remote_server_key().get_base64() != pinned[1]:
            raise paramiko.SSHException("ssh: handshake failed: ssh: host key mismatch")
        for key in keys:
            with contextlib.suppress(paramiko.AuthenticationException):
                transport.auth_publickey(connection.get("user", "root"), key)
                on_failure.pop_all()
                return transport
        raise paramiko.SSHException("ssh: handshake failed: ssh: unable to authenticate")


class CommandProvider(Provider):
    version = version("pulumi-command")

    def resource(self, type_name):
        return {"command:remote:Command": Remote, "command:local:Command": Local}[type_name]()


def main():
    logging.getLogger("paramiko").setLevel(logging.CRITICAL)
    serve(proto.add_ResourceProviderServicer_to_server, CommandProvider())
