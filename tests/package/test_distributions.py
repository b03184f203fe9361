"""The source archive, and the wheel that is built from it."""

import email
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import pytest

from tests.lab.places import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


def test_twine_accepts_both(built):
    subprocess.run([sys.executable, "-m", "twine", "check", "--strict", *built], check=True)


def test_both_carry_the_same_metadata(built):
    name = f"kube_hetzner-{PROJECT['version']}"
    with tarfile.open(built[0]) as source, zipfile.ZipFile(built[1]) as wheel:
        text = wheel.read(f"{name}.dist-info/METADATA")
        assert source.extractfile(f"{name}/PKG-INFO").read() == text
    metadata = email.message_from_bytes(text)
    fields = ("Summary", "License-Expression", "License-File", "Keywords", "Classifier", "Requires-Python", "Author")
    assert [field for field in fields if not metadata[field]] == []


def test_the_wheel_has_every_file_of_the_package(built):
    tracked = subprocess.check_output(["git", "ls-files", "kube_hetzner"], cwd=CHECKOUT, text=True).split()
    with zipfile.ZipFile(built[1]) as wheel:
        assert [name for name in tracked if wheel.read(name) != (CHECKOUT / name).read_bytes()] == []
