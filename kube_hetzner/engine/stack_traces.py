"""Pulumi stores with each resource the Python stack that made it, which takes 3 KB of the state."""

import contextlib
import sys
from collections.abc import Iterator

# The SDK's own frames come first, and it leaves those out. This is enough for the line that made the resource.
FRAMES = 7


@contextlib.contextmanager
def short_stack_traces() -> Iterator[None]:
    """Shortens the stored stack of the resources that are made meanwhile. An exception keeps its whole traceback."""
    before = getattr(sys, "tracebacklimit", None)
    sys.tracebacklimit = FRAMES
    try:
        yield
    finally:
        sys.tracebacklimit = before
