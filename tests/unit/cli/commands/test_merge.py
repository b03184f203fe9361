"""`kubeconfig --merge`, on files of the test's own."""

import errno
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import pytest
import yaml

from kube_hetzner.access.kubeconfig import Kubeconfig, certificate_user
from kube_hetzner.cli.commands import kubeconfig_file, merge
from kube_hetzner.cli.stack.pulumi_cli import Stack
from tests.unit.settings.test_refusals import ALIASES

THEIRS = """\
apiVersion: v1
kind: Config
current-context: prod
preferences: {}
clusters:
- name: prod
  cluster:
    server: https://theirs.example
    insecure-skip-tls-verify: true
users:
- name: prod
  user:
    token: 0123
    password: "1e3"
    as: 2026-01-02T03:04:05Z
contexts:
- name: prod
  context:
    cluster: prod
    user: prod
    namespace: "y"
"""


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    return tmp_path / ".kube/config"


def merge_kubeconfig(text, origin, backend="usual"):
    return merge.merge_kubeconfig(text, origin, backend)


def ours(name="dev", server="https://192.0.2.1:6443", ca="ca", key="key"):
    return str(Kubeconfig.of(name, server=server, ca_certificate=ca, user=certificate_user("certificate", key)))


def put(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def context_in(path, name=None):
    """Its server and its user's key, as a client would find them."""
    found = Kubeconfig.read(path.read_text(), context=name)
    return found.cluster["server"], found.cluster.get("certificate-authority-data"), found.user.get("client-key-data")


def as_merged(text):
    found = Kubeconfig.read(text)
    return found.cluster["server"], found.cluster["certificate-authority-data"], found.user["client-key-data"]


def names(path, kind="contexts"):
    return [entry["name"] for entry in yaml.safe_load(path.read_text())[kind]]


def test_a_first_kubeconfig_is_private_and_current(config):
    said = merge_kubeconfig(ours(), "shop/dev")
    assert said == f"Added the context dev to {config}. The current context is dev."
    assert context_in(config) == as_merged(ours())
    assert [stat.S_IMODE(path.stat().st_mode) for path in (config, config.parent)] == [0o600, 0o700]
    assert list(config.parent.iterdir()) == [config]


def test_other_entries_stay_as_they_were_typed_and_so_does_the_current_context(config):
    put(config, THEIRS).chmod(0o644)
    said = merge_kubeconfig(ours("1e3"), "shop/1e3")
    assert said.endswith("The current context is still prod. To switch:\n  kubectl config use-context 1e3")
    assert set(THEIRS.splitlines()) <= set(config.read_text().splitlines())
    assert "- name: '1e3'" in config.read_text()
    assert stat.S_IMODE(config.stat().st_mode) == 0o600


def test_a_second_merge_does_not_write(config):
    merge_kubeconfig(ours(), "shop/dev")
    put(config, "# As kubectl sorts it.\n" + yaml.safe_dump(yaml.safe_load(config.read_text())))
    before = config.read_text()
    assert "is up to date" in merge_kubeconfig(ours(), "shop/dev")
    assert config.read_text() == before


@pytest.mark.parametrize("change", [{"key": "new"}, {"server": "https://b"}, {"ca": "new", "server": "https://b"}])
def test_new_credentials_a_new_address_and_a_rebuild_update_it(config, change):
    merge_kubeconfig(ours(), "shop/dev")
    assert merge_kubeconfig(ours(**change), "shop/dev").startswith("Updated the context dev")
    assert context_in(config) == as_merged(ours(**change))
    assert names(config) == names(config, "users") == names(config, "clusters") == ["dev"]


def test_a_strangers_entry_of_the_same_name_is_kept(config):
    put(config, THEIRS)
    said = merge_kubeconfig(ours("prod"), "shop/prod")
    assert "The name prod belongs to another cluster" in said
    assert said.endswith("use-context shop/prod")
    assert set(THEIRS.splitlines()) <= set(config.read_text().splitlines())
    merge_kubeconfig(ours("prod", ca="rebuilt"), "shop/prod")
    assert names(config) == ["prod", "shop/prod"]
    assert context_in(config, "shop/prod") == as_merged(ours(ca="rebuilt"))


@pytest.mark.parametrize("other", [{"ca": "another"}, {"server": "https://restored"}], ids=["reused-ip", "same-ca"])
def test_two_projects_with_a_stack_dev(config, other):
    merge_kubeconfig(ours(), "shop/dev")
    merge_kubeconfig(ours(**other), "blog/dev")
    assert (context_in(config, "dev"), context_in(config, "blog/dev")) == (as_merged(ours()), as_merged(ours(**other)))


def test_a_copy_that_was_saved_by_hand_is_taken_over_and_so_is_that_of_a_renamed_stack(config):
    put(config, ours(server="https://earlier"))
    merge_kubeconfig(ours(), "shop/dev")
    merge_kubeconfig(ours(key="new"), "shop/renamed")
    assert (names(config), context_in(config)) == (["dev"], as_merged(ours(key="new")))


def test_another_login_to_the_same_cluster_is_kept(config):
    put(config, str(Kubeconfig.of("dev", server="https://192.0.2.1:6443", ca_certificate="ca", user={"token": "t"})))
    merge_kubeconfig(ours(), "shop/dev")
    assert Kubeconfig.read(config.read_text()).user == {"token": "t"}


def test_a_context_that_names_a_missing_user_does_not_get_ours(config):
    put(config, THEIRS.replace("user: prod", "user: dev"))
    merge_kubeconfig(ours(), "shop/dev")
    assert names(config, "users") == ["prod", "shop/dev"]


def test_the_users_own_name_namespace_and_proxy_are_kept(config):
    merge_kubeconfig(ours(), "shop/dev")
    document = yaml.safe_load(config.read_text())
    document["contexts"][0]["name"] = document["current-context"] = "mine"
    document["contexts"][0]["context"]["namespace"] = "app"
    document["clusters"][0]["cluster"] |= {"proxy-url": "socks5://proxy", "insecure-skip-tls-verify": True}
    put(config, yaml.safe_dump(document))
    assert merge_kubeconfig(ours(key="new"), "shop/dev").startswith("Updated the context mine")
    found = Kubeconfig.read(config.read_text())
    assert (names(config), found.namespace, found.cluster["proxy-url"]) == (["mine"], "app", "socks5://proxy")
    assert "insecure-skip-tls-verify" not in found.cluster


def test_a_list_of_files_is_treated_as_kubectl_does(tmp_path, monkeypatch, config):
    missing, first, second = tmp_path / "missing", tmp_path / "first", tmp_path / "second"
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, ["", missing, first, second])))
    merge_kubeconfig(ours(), "shop/dev")  # With no file, the last is made.
    first.touch()
    assert "still dev" in merge_kubeconfig(ours(ca="blog"), "blog/dev")  # What is new goes to the first that exists.
    merge_kubeconfig(ours(key="new"), "shop/dev")  # An entry is updated where it is.
    assert (names(first), names(second), context_in(second)) == (["blog/dev"], ["dev"], as_merged(ours(key="new")))
    assert "current-context" not in first.read_text()
    assert not (missing.exists() or config.parent.exists())


def test_a_link_is_followed(config, tmp_path):
    target = put(tmp_path / "dotfiles/kube", THEIRS)
    config.parent.mkdir()
    config.symlink_to("../dotfiles/kube")
    merge_kubeconfig(ours(), "shop/dev")
    assert config.is_symlink()
    assert names(target) == ["prod", "dev"]


@pytest.mark.parametrize(
    "text",
    ["users: [{token: 'hunter2}]", "hunter2", "users: {a: hunter2}", "kind: Secret", "password: hunter2", "a: !own b"],
)
def test_a_broken_file_is_neither_changed_nor_quoted(config, text):
    put(config, text)
    with pytest.raises(click.ClickException, match="Nothing was changed") as raised:
        merge_kubeconfig(ours(), "shop/dev")
    assert "hunter2" not in raised.value.message
    assert (config.read_text(), list(config.parent.iterdir())) == (text, [config])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (THEIRS + ours("home"), "Line 22 of .* repeats a key.*kubectl config view --flatten"),
        (THEIRS.replace("    as:", "    token:"), "Line 15 of .* repeats a key"),
        (f"{THEIRS}---\n{ours('home')}", "holds 2 YAML documents"),
        (THEIRS + ALIASES, "too many aliases"),
        (f"{THEIRS}#{' ' * 2**23}", "larger than 8 MiB"),
    ],
    ids=["appended", "two-tokens", "two-documents", "aliases", "large"],
)
def test_a_file_that_cannot_be_read_whole_is_left_alone(config, text, cause):
    put(config, text)
    with pytest.raises(click.ClickException, match=cause):
        merge_kubeconfig(ours(), "shop/dev")
    assert config.read_text() == text


@pytest.mark.parametrize(
    "content",
    [
        f"{THEIRS}---\n".encode(),
        f"---\n{THEIRS}...\n".encode(),
        THEIRS.replace("\n", "\r\n").encode("utf-8-sig"),
        THEIRS.encode("utf-16"),
        json.dumps(yaml.load(THEIRS, yaml.BaseLoader), indent="\t").encode(),
    ],
    ids=["trailing-dashes", "both-markers", "windows", "utf-16", "json"],
)
def test_files_as_people_save_them(config, content):
    put(config, "").write_bytes(content)
    merge_kubeconfig(ours(), "shop/dev")
    assert names(config) == ["prod", "dev"]
    assert yaml.load(config.read_text(), yaml.BaseLoader)["users"][0]["user"]["token"] == "0123"


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_comments_stay_where_they_were(config, encoding, line_end):
    text = THEIRS.replace("    token: 0123", "    # token: the-only-copy\n    token: 0123 # Läuft ab.")
    text = "# Mine, größtenteils.\n" + text.replace('"y"', '"y # no comment"') + "# The end."
    put(config, "").write_bytes(text.replace("\n", line_end).encode(encoding))
    for key in ("first", "second"):
        merge_kubeconfig(ours(key=key), "shop/dev")
        merged = config.read_text()
        assert merged.startswith("# Mine, größtenteils.\napiVersion")
        assert "    # token: the-only-copy\n # Läuft ab.\n    token: 0123\n" in merged
        assert (merged.count("#"), merged.endswith("\n# The end.\n")) == (5, True)
        assert context_in(config, "dev") == as_merged(ours(key=key))


@pytest.fixture
def mounted(config, monkeypatch):
    """A file that is a mount point, which Linux lets nobody replace."""

    def refuse(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(Path, "replace", refuse)
    return put(config, THEIRS + "\n" * 5000)


def test_a_file_that_is_bind_mounted_is_written_in_place(mounted):
    merge_kubeconfig(ours(), "shop/dev")
    assert (names(mounted), list(mounted.parent.iterdir())) == (["prod", "dev"], [mounted])
    assert (stat.S_IMODE(mounted.stat().st_mode), "\n\n" in mounted.read_text()) == (0o600, False)


def test_a_write_in_place_that_fails_leaves_a_copy(mounted, monkeypatch):
    def fail_for_the_file(descriptor):
        if os.fstat(descriptor).st_ino == mounted.stat().st_ino:
            raise OSError(errno.ENOSPC, "No space left on device")

    before = mounted.read_text()
    monkeypatch.setattr(os, "fsync", fail_for_the_file)
    with pytest.raises(click.ClickException) as raised:
        merge_kubeconfig(ours(), "shop/dev")
    [copy] = set(mounted.parent.iterdir()) - {mounted}
    assert (copy.read_text(), str(copy) in raised.value.message) == (before, True)


def test_a_hard_link_stays_one(config, tmp_path):
    (tmp_path / "other").hardlink_to(put(config, THEIRS))
    merge_kubeconfig(ours(), "shop/dev")
    assert names(tmp_path / "other") == ["prod", "dev"]


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can write another user's file.")
def test_under_sudo_the_file_keeps_its_owner(config):
    os.chown(put(config, THEIRS), 1234, 1234)
    merge_kubeconfig(ours(), "shop/dev")
    assert config.stat().st_uid == 1234


@pytest.mark.parametrize("other", [{"ca": "another"}, {"server": "https://restored"}], ids=["same-address", "same-ca"])
def test_two_stacks_of_one_name_in_two_backends_each_keep_a_context(config, other):
    merge_kubeconfig(ours(), "shop/dev", "work")
    assert "belongs to another cluster" in merge_kubeconfig(ours(**other), "shop/dev", "home")
    assert (context_in(config), context_in(config, "shop/dev")) == (as_merged(ours()), as_merged(ours(**other)))
    merge_kubeconfig(ours(ca="rebuilt"), "shop/dev", "home")
    assert (context_in(config), context_in(config, "shop/dev")) == (as_merged(ours()), as_merged(ours(ca="rebuilt")))


def test_a_stack_whose_state_has_moved_keeps_its_context(config):
    merge_kubeconfig(ours(), "shop/dev", "laptop")
    put(config, config.read_text().replace(": dev\n", ": mine\n"))
    merge_kubeconfig(ours(key="new"), "shop/dev", "bucket")
    merge_kubeconfig(ours(ca="rebuilt"), "shop/dev", "bucket")
    assert (names(config), context_in(config)) == (["mine"], as_merged(ours(ca="rebuilt")))


@pytest.mark.parametrize(
    ("change", "contexts"), [({"server": "https://b"}, ["dev"]), ({"ca": "b"}, ["dev", "shop/dev"])]
)
def test_entries_that_name_no_backend_are_known_by_their_ca(config, change, contexts):
    merge_kubeconfig(ours(), "shop/dev")
    put(config, config.read_text().replace("        backend: usual\n", ""))
    assert "backend" not in config.read_text()
    merge_kubeconfig(ours(**change), "shop/dev")
    assert names(config) == contexts


def test_backends_are_told_apart_by_their_place_and_their_organization(monkeypatch, tmp_path):
    def backend(url, folder="a", organization="organization"):
        answers = {"whoami": json.dumps({"url": url}), "stack": f"{organization}/shop/dev"}
        monkeypatch.setattr(Stack, "pulumi", lambda _, command, *__: answers[command])
        return merge.backend_of(Stack(folder=str(tmp_path / folder)))

    assert backend("file://~") == backend(tmp_path.as_uri(), "b") == backend("file://..")
    others = [backend("file://."), backend("file://.", "b"), backend("s3://state"), backend("s3://state", "a", "acme")]
    assert len({backend("file://~"), *others}) == 5


def test_what_is_not_a_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path))
    with pytest.raises(click.ClickException, match="which is not a file"):
        merge_kubeconfig(ours(), "shop/dev")


def test_a_full_disk_leaves_the_file_whole(config, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    put(config, THEIRS)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(click.ClickException, match="No space left"):
        merge_kubeconfig(ours(), "shop/dev")
    assert (config.read_text(), list(config.parent.iterdir())) == (THEIRS, [config])


def test_merges_at_the_same_time_lose_nothing(config):
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda name: merge_kubeconfig(ours(name, ca=name), f"shop/{name}"), "abcdef"))
    assert sorted(names(config)) == list("abcdef")


def test_kubectls_lock_is_respected(config, monkeypatch):
    lock = put(Path(f"{config}.lock"), "")
    monkeypatch.setattr(kubeconfig_file, "LOCK_SECONDS", 0)
    with pytest.raises(click.ClickException, match="Another program is changing"):
        merge_kubeconfig(ours(), "shop/dev")
    assert list(config.parent.iterdir()) == [lock]
