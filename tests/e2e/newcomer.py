"""Somebody who has Pulumi and its plugins, has never used them, and has installed our wheel outside the checkout."""

import contextlib
import logging
import os
import pty
import re
import subprocess
import sys
import time
from pathlib import Path

from tests.lab.places import CHECKOUT
from tests.lab.stack import LIMIT_SECONDS


class Newcomer:
    def __init__(self, home):
        self.home = home
        (home / ".pulumi").mkdir()
        (home / ".pulumi/plugins").symlink_to(Path(os.environ["PULUMI_HOME"], "plugins"))
        foreign = "PULUMI_(BACKEND|CONFIG)|PYTHONPATH|HCLOUD_TOKEN|CI$|GITHUB_"
        env = {name: value for name, value in os.environ.items() if not re.match(foreign, name)}
        others = [folder for folder in env["PATH"].split(":") if folder != str(Path(sys.executable).parent)]
        env |= {"HOME": str(home), "PULUMI_HOME": f"{home}/.pulumi", "PULUMI_SKIP_CONFIRMATIONS": "true"}
        env |= {"PATH": ":".join([f"{home}/tool/bin", *others]), "TERM": "xterm"}
        self.env = env | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": os.environ["KUBE_HETZNER_WHEELS"], "PIP_COMPILE": "0"}
        self.run(
            f"{sys.executable} -m pip wheel --quiet --no-deps {CHECKOUT}",
            f"{sys.executable} -m venv --without-pip tool",
            f"{sys.executable} -m pip --python tool install --quiet kube_hetzner-*.whl",
        )

    def run(self, *lines):
        """Runs the lines in a new shell in the home folder, with no terminal."""
        command, start = ["bash", "-ec", "\n".join(lines)], time.monotonic()
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        result = subprocess.run(command, cwd=self.home, env=self.env, text=True, timeout=LIMIT_SECONDS, **streams)
        logging.info("%.0f s for %s\n%s", time.monotonic() - start, lines, result.stdout)
        assert result.returncode == 0, result.stdout[-6000:]
        return result.stdout

    def type(self, lines, answers):
        """Runs the lines on a terminal. `answers` has what is typed at each question, by words of it, in order."""
        ours, its = pty.openpty()
        command = [
            "setsid",
            "--ctty",
            "--wait",
            "timeout",
            "--foreground",
            str(LIMIT_SECONDS),
            "bash",
            "-ec",
            "\n".join(lines),
        ]
        screen, seen, waiting = "", 0, [*answers.items()]
        with subprocess.Popen(command, cwd=self.home, env=self.env, stdin=its, stdout=its, stderr=its) as process:
            os.close(its)
            with contextlib.suppress(OSError):  # Linux ends a terminal's output with an error.
                while chunk := os.read(ours, 2**16):
                    screen += chunk.decode(errors="replace")
                    if waiting and waiting[0][0] in screen[seen:]:
                        time.sleep(0.5)  # A question for a secret drops what is typed before it has hidden the input.
                        os.write(ours, f"{waiting.pop(0)[1]}\r".encode())
                        seen = len(screen)
        os.close(ours)
        logging.info("%s", screen)
        assert (process.returncode, waiting) == (0, []), screen[-6000:]
        return screen
