import pytest

from .graph import TOKEN


@pytest.fixture(autouse=True)
def surroundings(monkeypatch):
    monkeypatch.setenv("HCLOUD_TOKEN", TOKEN)
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
