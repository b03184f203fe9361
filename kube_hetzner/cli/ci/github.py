"""The few requests that a job in GitHub Actions makes of its repository."""

import itertools
import json
import os
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ...hetzner.api.rest import tls_context
from ..messages import CommandError

SECONDS, PAGE = 30, 100
_VARIABLES = ("GITHUB_TOKEN", "GITHUB_API_URL", "GITHUB_REPOSITORY")
_IF_FORBIDDEN = (
    " Check the job's permissions. To open a pull request, it also needs Settings > Actions > General > Allow GitHub "
    "Actions to create and approve pull requests."
)


@dataclass(frozen=True)
class GitHub:
    token: str = field(repr=False)
    url: str
    repository: str

    @classmethod
    def of_this_job(cls) -> Self:
        """Takes the token out of the environment, which the Pulumi program would inherit."""
        if missing := [name for name in _VARIABLES if not os.environ.get(name)]:
            raise CommandError(f"this option is for a job in GitHub Actions, and needs {', '.join(missing)} set.")
        return cls(
            os.environ.pop("GITHUB_TOKEN").strip(), os.environ["GITHUB_API_URL"], os.environ["GITHUB_REPOSITORY"]
        )

    def comment(self, pull_request: int, subject: str, text: str) -> None:
        """Keeps one comment for each subject. A person's comment that quotes the mark is left alone."""
        mark = f"<!-- kube-hetzner {urllib.parse.quote(subject)} -->\n"
        for page in itertools.count(1):
            comments = self._call("GET", f"issues/{pull_request}/comments?per_page={PAGE}&page={page}")
            for each in comments:
                if each["body"].startswith(mark) and (each["user"] or {}).get("type") == "Bot":
                    self._call("PATCH", f"issues/comments/{each['id']}", {"body": mark + text})
                    return
            if len(comments) < PAGE:
                break
        self._call("POST", f"issues/{pull_request}/comments", {"body": mark + text})

    def is_approved(self, environment: str) -> bool:
        if os.environ.get("GITHUB_EVENT_NAME") == "workflow_dispatch":
            return True
        reviews = self._call("GET", f"actions/runs/{os.environ.get('GITHUB_RUN_ID')}/approvals")
        approved = [each for review in reviews if review["state"] == "approved" for each in review["environments"]]
        return environment.lower() in [each["name"].lower() for each in approved]

    def pull_request_from(self, branch: str) -> str | None:
        """Returns the address of the branch's pull request, even of one that somebody has closed."""
        query = urllib.parse.urlencode({"head": f"{self.repository.partition('/')[0]}:{branch}", "state": "all"})
        return next((str(each["html_url"]) for each in self._call("GET", f"pulls?{query}")), None)

    def propose(self, branch: str, files: Mapping[str, str], *, title: str, text: str) -> str:
        """Commits the files on top of the job's own commit, and returns the address of a new pull request."""
        parent = os.environ["GITHUB_SHA"]
        entries = [{"path": path, "mode": "100644", "type": "blob", "content": each} for path, each in files.items()]
        base = self._call("GET", f"git/commits/{parent}")["tree"]["sha"]
        tree = self._call("POST", "git/trees", {"base_tree": base, "tree": entries})["sha"]
        commit = self._call("POST", "git/commits", {"message": title, "tree": tree, "parents": [parent]})["sha"]
        # An earlier run may have made the branch, and then been refused its pull request.
        if f"refs/heads/{branch}" in [each["ref"] for each in self._call("GET", f"git/matching-refs/heads/{branch}")]:
            self._call("PATCH", f"git/refs/heads/{branch}", {"sha": commit, "force": True})
        else:
            self._call("POST", "git/refs", {"ref": f"refs/heads/{branch}", "sha": commit})
        wanted = {"title": title, "body": text, "head": branch, "base": os.environ["GITHUB_REF_NAME"]}
        return str(self._call("POST", "pulls", wanted)["html_url"])

    def _call(self, method: str, path: str, body: object = None) -> Any:
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": "kube-hetzner",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/repos/{self.repository}/{path}", data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urllib.request.urlopen(request, timeout=SECONDS, context=tls_context()) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            answer = " ".join(error.read(500).decode(errors="replace").split())
            fix = _IF_FORBIDDEN * (error.code == 403)
            raise CommandError(f"GitHub answered {method} {path} with {error.code}: {answer}{fix}") from None
        except OSError as error:
            raise CommandError(f"{self.url} did not answer {method} {path}: {error}") from None
