"""Blocking work, such as a request, away from the program's own thread."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Q = TypeVar("Q")
T = TypeVar("T")

# We do not use the event loop's threads. Registrations that wait for the engine can occupy them all, while the
# engine waits for one of our hooks.
_THREADS = ThreadPoolExecutor(32, thread_name_prefix="kube-hetzner")


async def in_thread(work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work)


def ask_at_once(ask: Callable[[Q], T], questions: Iterable[Q]) -> dict[Q, T]:
    """Returns each question's answer, asking eight at a time. It blocks, so call it inside `in_thread`."""
    distinct = list(dict.fromkeys(questions))
    with ThreadPoolExecutor(8) as threads:
        return dict(zip(distinct, threads.map(ask, distinct), strict=True))
