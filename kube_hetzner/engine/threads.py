"""Blocking work, such as a request, away from the program's own thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# We do not use the event loop's threads. Registrations that wait for the engine can occupy all of those, while the
# engine waits for one of our hooks.
_THREADS = ThreadPoolExecutor(thread_name_prefix="kube-hetzner")


async def in_thread(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)
