"""Waiting for what is not yet so."""

import contextlib
import time


def eventually(check, seconds=60):
    """The check's first result that is true, trying through failed assertions and outages."""
    start = time.monotonic()
    while (began := time.monotonic()) < start + seconds:
        with contextlib.suppress(AssertionError, OSError):
            if result := check():
                return result
        # Neither a slow check nor a long wait may take much of a core.
        time.sleep(min(max(time.monotonic() - began, (began - start) / 15, 0.5), 4))
    result = check()
    assert result
    return result
