"""Waits for work in the cluster that may take hours, for as long as it advances."""

import time
from collections.abc import Callable

from ..messages import CommandError, say

PAUSE_SECONDS = 1


class Stalled(CommandError):
    """The work has not advanced within its limit."""


def wait_while_it_advances(look: Callable[[], str | None], seconds: int) -> None:
    """Calls `look` until it returns None. It returns the progress in words, which are shown whenever they change.

    An API that does not answer is asked again until the limit, as a control plane may be restarting.
    """
    progress, deadline = "", time.monotonic() + seconds
    while True:
        try:
            now, silence = look(), ""
        except OSError as error:
            now, silence = progress, f" The API has last answered: {error}"
        if now is None:
            return
        if now != progress:
            say(now)
            progress, deadline = now, time.monotonic() + seconds
        elif time.monotonic() > deadline:
            raise Stalled(f"nothing has advanced for {seconds // 60} minutes. {progress}{silence}".rstrip("."))
        time.sleep(PAUSE_SECONDS)
