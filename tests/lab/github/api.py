"""The API of one repository, which is a real one of git's. A token may do only what its job's permissions say."""

import contextlib
import os
import secrets
import subprocess
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path

from flask import Blueprint, Flask, abort, jsonify, make_response, request
from werkzeug.serving import make_server

NAME, MAX_BODY = "team/shop", 65536
BOT = {"login": "github-actions[bot]", "type": "Bot"}
AUTHOR = {f"GIT_{role}_{part}": "lab@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def require(condition, status, message):
    if not condition:
        abort(make_response({"message": message}, status))


@dataclass
class Repository:
    folder: Path
    url: str = ""  # Of the API.
    lets_actions_open_pull_requests: bool = False
    tokens: dict = field(default_factory=dict)  # The permissions of each.
    comments: list = field(default_factory=list)
    pull_requests: list = field(default_factory=list)
    approvals: dict = field(default_factory=dict)  # The reviews of each run, by its id.

    def git(self, *arguments, input=None, **env):
        command = ["git", f"--git-dir={self.folder}", *arguments]
        return subprocess.check_output(command, input=input, env=os.environ | AUTHOR | env, text=True).strip()

    def new_token(self, permissions):
        self.tokens[token := f"ghs_{secrets.token_hex(18)}"] = permissions
        return token

    def refs(self, prefix):
        return [ref for ref in self.git("for-each-ref", "--format=%(refname)").split() if ref.startswith(prefix)]


def routes(repository):
    api = Blueprint("github", __name__, url_prefix=f"/repos/{NAME}")

    @api.before_request
    def authorize():
        permissions = repository.tokens.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        require(permissions is not None, 401, "Bad credentials")
        scope = {"git": "contents", "actions": "actions"}.get(request.path.split("/")[4], "pull-requests")
        enough = ("read", "write") if request.method == "GET" else ("write",)
        require(permissions.get(scope) in enough, 403, "Resource not accessible by integration")
        require(request.method == "GET" or len(request.json.get("body", "")) <= MAX_BODY, 422, "Body is too long")

    @api.get("/issues/<int:number>/comments")
    def comments(number):
        page, size = request.args.get("page", 1, int), min(request.args.get("per_page", 30, int), 100)
        return jsonify([each for each in repository.comments if each["issue"] == number][(page - 1) * size :][:size])

    @api.post("/issues/<int:number>/comments")
    def comment(number):
        repository.comments.append({"id": len(repository.comments), "issue": number, "user": BOT} | request.json)
        return repository.comments[-1], 201

    @api.patch("/issues/comments/<int:number>")
    def edit_comment(number):
        repository.comments[number].update(request.json)
        return repository.comments[number]

    @api.get("/actions/runs/<int:run>/approvals")
    def approvals(run):
        return jsonify(repository.approvals.get(run, []))

    @api.get("/git/commits/<sha>")
    def read_commit(sha):
        return {"sha": sha, "tree": {"sha": repository.git("rev-parse", f"{sha}^{{tree}}")}}

    @api.post("/git/trees")
    def make_tree():
        with tempfile.TemporaryDirectory() as folder:
            index = {"GIT_INDEX_FILE": f"{folder}/index"}
            repository.git("read-tree", request.json.get("base_tree", "--empty"), **index)
            for entry in request.json["tree"]:
                blob = repository.git("hash-object", "-w", "--stdin", input=entry["content"])
                repository.git("update-index", "--add", "--cacheinfo", entry["mode"], blob, entry["path"], **index)
            return {"sha": repository.git("write-tree", **index)}, 201

    @api.post("/git/commits")
    def make_commit():
        parents = [word for parent in request.json["parents"] for word in ("-p", parent)]
        return {
            "sha": repository.git("commit-tree", request.json["tree"], *parents, input=request.json["message"])
        }, 201

    @api.get("/git/matching-refs/<path:ref>")
    def matching_refs(ref):
        return jsonify([{"ref": each} for each in repository.refs(f"refs/{ref}")])

    @api.post("/git/refs")
    def make_ref():
        require(request.json["ref"] not in repository.refs("refs/"), 422, "Reference already exists")
        repository.git("update-ref", request.json["ref"], request.json["sha"])
        return request.json, 201

    @api.patch("/git/refs/<path:ref>")
    def move_ref(ref):
        require(f"refs/{ref}" in repository.refs("refs/"), 422, "Reference does not exist")
        require(request.json.get("force"), 422, "Update is not a fast forward")
        repository.git("update-ref", f"refs/{ref}", request.json["sha"])
        return request.json

    @api.get("/pulls")
    def pull_requests():
        """Without its owner, GitHub ignores the filter `head`."""
        head, state = request.args.get("head", "").partition(":")[2], request.args.get("state", "open")
        return jsonify(
            [
                each
                for each in repository.pull_requests
                if head in ("", each["head"]) and state in ("all", each["state"])
            ]
        )

    @api.post("/pulls")
    def open_pull_request():
        refusal = "GitHub Actions is not permitted to create or approve pull requests."
        require(repository.lets_actions_open_pull_requests, 403, refusal)
        branches = {f"refs/heads/{request.json[end]}" for end in ("head", "base")}
        require(len(branches & {*repository.refs("refs/")}) == 2, 422, "Validation Failed")
        address = f"https://github.test/{NAME}/pull/{len(repository.pull_requests) + 100}"
        repository.pull_requests.append(request.json | {"state": "open", "html_url": address})
        return repository.pull_requests[-1], 201

    return api


@contextlib.contextmanager
def served(folder):
    """Yields a new and empty repository in the folder, whose API answers on a local port."""
    repository, app = Repository(folder), Flask(__name__)
    repository.git("init", "--bare", "--initial-branch=main")
    app.register_blueprint(routes(repository))
    server = make_server("127.0.0.1", 0, app)
    repository.url = f"http://127.0.0.1:{server.port}"
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        yield repository
    finally:
        server.shutdown()
