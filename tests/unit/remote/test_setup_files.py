"""How a node writes the files of node_setup."""

import re
import subprocess

import pytest

from tests.archives import SCRIPTS

# With -D, the install of uutils 0.8.0, which Ubuntu 26.04 has, puts a folder in the place of a link if that link is
# the last part of the target's folder that exists.
SCRIPT = """
    set -euo pipefail
    install() {
      local folder=${*: -1}
      if [[ " $* " == *" -D "* ]]; then
        until folder=$(dirname "$folder") && [[ -e $folder ]]; do :; done
        [[ ! -L $folder ]] || rm "$folder"
      fi
      command install "$@"
    }
    fail() { echo "$*" && exit 1; }
    source "$0"
    SETUP_LOG=log STATE=.
    $1
"""


def add_file(folder, path, content="hello", place="0/files/0000"):
    file = folder / "data/setup" / place
    file.mkdir(parents=True)
    for part, text in {"path": str(folder / path), "mode": "0750", "content": content}.items():
        (file / part).write_text(text)


def run(folder, function):
    command = ["bash", "-c", SCRIPT, SCRIPTS / "lib/setup.sh", function]
    return subprocess.run(command, cwd=folder, text=True, capture_output=True)


def write(folder, path):
    add_file(folder, path)
    return run(folder, "apply_setup")


@pytest.mark.parametrize("path", ["bin/tool", "bin/new folder/deeper/tool"])
def test_a_link_on_the_way_to_a_file_stays(tmp_path, path):
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "bin").symlink_to("usr/bin")
    assert write(tmp_path, path).returncode == 0
    assert (tmp_path / "bin").is_symlink()
    written = tmp_path / "usr" / path
    assert (written.read_text(), written.stat().st_mode & 0o777) == ("hello", 0o750)


def test_a_folder_that_cannot_be_made_fails_the_step_with_the_files_path(tmp_path):
    (tmp_path / "taken").touch()
    result = write(tmp_path, "taken/tool")
    assert (result.returncode, result.stdout) == (1, f"could not write {tmp_path}/taken/tool\n")


@pytest.mark.parametrize("was_restored", [True, False])
def test_only_the_files_that_a_restore_has_deleted_are_put_back(tmp_path, was_restored):
    lost, edited = (tmp_path / "var/lib/rancher/k3s" / path for path in ("agent/etc/lost", "server/edited"))
    used_once = tmp_path / "root/used-once"
    for number, path in enumerate([lost, edited, used_once]):
        add_file(tmp_path, path, place=f"0/files/{number:04}")
    add_file(tmp_path, lost, "the pool's", place="1/files/0000")
    assert run(tmp_path, "apply_setup").returncode == 0
    lost.unlink()
    used_once.unlink()
    edited.write_text("edited")
    if was_restored:
        (tmp_path / "restored").touch()

    assert run(tmp_path, "put_back_files_lost_in_restore").returncode == 0
    found = {path: path.read_text() for path in (lost, edited, used_once) if path.exists()}
    assert found == {edited: "edited"} | ({lost: "the pool's"} if was_restored else {})


def test_no_script_lets_install_make_the_folders():
    option = re.compile(r"\binstall( [^ |&;\n]+)*? -[a-zA-Z]*D")
    assert [script.name for script in SCRIPTS.rglob("*.sh") if option.search(script.read_text())] == []
