"""Makes each of the lab's tools once."""

import fcntl
import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor

from ..places import CACHE


def cached(name, recipe, make):
    """The folder that `make` has filled. Another recipe gives another folder."""
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}"
    done = folder.with_name(f"{folder.name}.done")
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder


def all_at_once(makers):
    """Calls the functions side by side, and returns each result under its function's key."""
    with ThreadPoolExecutor() as threads:
        running = {key: threads.submit(make) for key, make in makers.items()}
    return {key: each.result() for key, each in running.items()}
