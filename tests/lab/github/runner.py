"""Runs a workflow's jobs one after another, by their conditions, and with the secrets and permissions that they name.

Of the published actions, only the checkout does anything. Unlike GitHub, it masks no secret in a log.
"""

import itertools
import logging
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

from .api import NAME, Repository


class Job(NamedTuple):
    has_passed: bool
    log: str


def evaluate(expression, context):
    """Knows `&&`, `||`, `==`, `!=`, text in quotes, and properties, which are empty where they are missing."""

    def as_python(match):
        if (token := match[0]) in ("&&", "||") or token.startswith("'"):
            return {"&&": "and", "||": "or"}.get(token, token)
        value = context
        for key in token.split("."):
            value = (value or {}).get(key, "")
        return repr(value)

    return eval(re.sub(r"'[^']*'|&&|\|\||[a-z][-\w.]*", as_python, expression), {"__builtins__": {}})


def _filled_in(text, context):
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1].strip(), context)), str(text))


@dataclass
class Runner:
    repository: Repository
    env: dict  # What the machine has.
    packages: Path  # The one .venv that all jobs share, as installing into an empty one takes most of a minute.
    variables: dict = field(default_factory=dict)
    secrets: dict = field(default_factory=dict)
    logs: list = field(default_factory=list)
    _runs: itertools.count = field(default_factory=itertools.count)

    def trigger(self, event_name, branch="main", *, source=NAME, actor="colleague", approves=None, only=""):
        """Returns the jobs that ran, by their names. `approves` is an environment, and `only` a pattern for jobs."""
        sha, run = self.repository.git("rev-parse", branch), next(self._runs)
        workflow = yaml.safe_load(self.repository.git("show", f"{sha}:.github/workflows/cluster.yml"))
        assert event_name in workflow[True]  # YAML reads the key `on` as true.
        is_pull_request = event_name == "pull_request"
        github = {
            "event_name": event_name,
            "event": {"number": 7, "pull_request": {"head": {"repo": {"full_name": source}}}}
            if is_pull_request
            else {},
            "ref": "refs/pull/7/merge" if is_pull_request else f"refs/heads/{branch}",
            "ref_name": "7/merge" if is_pull_request else branch,
            "repository": NAME,
            "actor": actor,
            "sha": sha,
            "run_id": run,
            "api_url": self.repository.url,
        }
        if approves:
            self.repository.approvals[run] = [{"state": "approved", "environments": [{"name": approves}]}]
        context, done = {"github": github, "vars": self.variables, "secrets": self.secrets}, {}
        for name, job in workflow["jobs"].items():
            may_start = "needs" not in job or (job["needs"] in done and done[job["needs"]].has_passed)
            if not (may_start and evaluate(job.get("if", "'yes'"), context)):
                continue
            for stack in job.get("strategy", {}).get("matrix", {}).get("stack", [""]):
                if re.match(only, title := f"{name} {stack}".strip()):
                    token = self.repository.new_token(job.get("permissions", workflow["permissions"]))
                    done[title] = self._run(
                        job, context | {"matrix": {"stack": stack}, "github": github | {"token": token}}
                    )
                    logging.info("%s: %s", title, done[title].log)
        return done

    def _run(self, job, context):
        github, folder, log = context["github"], Path(tempfile.mkdtemp()), ""
        given = {f"GITHUB_{key.upper()}": str(value) for key, value in github.items() if key not in ("event", "token")}
        for step in job["steps"]:
            if step.get("uses", "").startswith("actions/checkout@"):
                assert self.repository.tokens[github["token"]].get("contents")
                subprocess.run(["git", "clone", "--quiet", self.repository.folder, folder], check=True)
                subprocess.run(["git", "checkout", "--quiet", github["sha"]], cwd=folder, check=True)
                (folder / ".venv").symlink_to(self.packages)
            elif "run" in step:
                own = {name: _filled_in(value, context) for name, value in step.get("env", {}).items()}
                # `venv` refuses a link, and the shared environment is there already.
                line = _filled_in(step["run"], context).removeprefix("python -m venv .venv && ")
                streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
                env = self.env | given | {"CI": "true"} | own
                result = subprocess.run(["bash", "-ec", line], cwd=folder, env=env, text=True, **streams)
                self.logs.append(result.stdout)
                log += result.stdout
                if result.returncode:
                    return Job(False, log)
        return Job(True, log)
