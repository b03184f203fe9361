import pytest

from tests.lab import client


def test_it_sends_nothing_outside_a_lab(monkeypatch, tmp_path):
    monkeypatch.setattr(client, "STATE", tmp_path / "no-lab")
    monkeypatch.setattr(client.requests, "request", lambda *_, **__: pytest.fail("a request was made"))
    with pytest.raises(AssertionError, match="only inside"):
        client.new_project()
