"""A binary that `prefetch` has left is used only if it has the release's checksum."""

import hashlib
import subprocess

import pytest

from tests.archives import SCRIPTS

MIRROR = f"""
    say() {{ :; }} && fail() {{ exit 1; }} && uname() {{ echo x86_64; }}
    fetch() {{
      echo "$1"
      if [[ $1 == k3s ]]; then printf new; else echo {hashlib.sha256(b"new").hexdigest()} k3s; fi >"$2"
    }}
"""


@pytest.mark.parametrize(("left", "downloads"), [(None, 1), ("new", 0), ("ne", 1), ("another version", 1)])
def test_the_binary_is_downloaded_unless_the_right_one_is_there(tmp_path, left, downloads):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/version").write_text("v1.36.7+k3s1")
    if left:
        (tmp_path / "k3s.new").write_text(left)
    library = (SCRIPTS / "lib/download.sh").read_text().replace("/usr/local/bin/", "")
    fetched = subprocess.check_output(["bash", "-ec", f"{library}{MIRROR}download_k3s"], cwd=tmp_path, text=True)
    assert (fetched.split().count("k3s"), (tmp_path / "k3s.new").read_text()) == (downloads, "new")
