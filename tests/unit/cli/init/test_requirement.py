"""requirements.txt names where this installation came from, and never the bare name."""

import json

import click
import pytest
from packaging.requirements import Requirement

from kube_hetzner.cli.init.requirement import requirement_of

GIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123", "requested_revision": "main"}}
ARCHIVE = {"archive_info": {"hashes": {"sha256": "f00d"}}}


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def install(origin):
        info = tmp_path / "kube_hetzner-0.1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: kube-hetzner\nVersion: 0.1.0\n")
        if origin:
            (info / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(tmp_path)

    return install


@pytest.mark.parametrize(
    ("origin", "url", "warning"),
    [
        (GIT | {"url": "https://git.example/k.git"}, "git+https://git.example/k.git@abc123", None),
        (
            GIT | {"url": "ssh://git@git.example/k.git", "subdirectory": "lib"},
            "git+ssh://git@git.example/k.git@abc123#subdirectory=lib",
            None,
        ),
        (GIT | {"url": "https://hunter2@git.example/k.git"}, "git+https://git.example/k.git@abc123", "its login"),
        (GIT | {"url": "ssh://git:hunter2@git.example/k"}, "git+ssh://git@git.example/k@abc123", "its login"),
        (ARCHIVE | {"url": "https://a.example/k.whl?sig=hunter2"}, "https://a.example/k.whl#sha256=f00d", "or query"),
        (ARCHIVE | {"url": "file:///gone%20now/k.whl"}, "file:///gone%20now/k.whl", "/gone now/k.whl, which is no"),
        ({"dir_info": {"editable": True}, "url": "file:///usr"}, "file:///usr", "/usr, which CI and your colleagues"),
        (GIT | {"url": "file:///usr"}, "git+file:///usr@abc123", "/usr, which CI and your colleagues"),
    ],
)
def test_each_kind_of_source(installed_from, origin, url, warning):
    installed_from(origin)
    requirement = requirement_of(None)
    assert (Requirement(requirement.line).name, Requirement(requirement.line).url) == ("kube-hetzner", url)
    assert warning in requirement.warning if warning else requirement.warning is None


def test_an_installation_with_no_record_needs_the_flag(installed_from, tmp_path):
    installed_from(None)
    with pytest.raises(click.ClickException, match=r"not on PyPI.*--source"):
        requirement_of(None)
    assert requirement_of(str(tmp_path)).line == f"kube-hetzner @ {tmp_path.as_uri()}"


@pytest.mark.parametrize("source", ["kube-hetzner==1", "https://a.example/k.whl\nanother-package"])
def test_the_flag_takes_only_a_place(source):
    with pytest.raises(click.ClickException, match="neither a file or folder, nor a URL"):
        requirement_of(source)
