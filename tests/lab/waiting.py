"""Waiting for what is not yet so."""

import contextlib
import time


def eventually(check, seconds=60):
    """The check's first result that is true, trying through failed assertions and outages."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        began = time.monotonic()
        with contextlib.suppress(AssertionError, OSError):
            if result := check():
                return result
        time.sleep(min(max(time.monotonic() - began, 0.5), 3))  # A slow check must not take a whole core.
    result = check()
    assert result
    return result
