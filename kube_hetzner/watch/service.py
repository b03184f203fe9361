"""What both services do: campaign for their Lease, and do a round of work every few seconds."""

from __future__ import annotations

import sys
import time
from abc import ABC, abstractmethod
from typing import NoReturn

from .here import is_a_member, own_api, own_name
from .leadership import Leadership

SECONDS_BETWEEN_ROUNDS = 5


class WatchService(ABC):
    def __init__(self, lease: str) -> None:
        self.name = own_name()
        self.leadership = Leadership(lease, self.name)

    @abstractmethod
    def work(self) -> None:
        """Does one round. It is given up if a request fails."""

    def serve(self) -> NoReturn:
        self.leadership.campaign_in_background(lambda: own_api(seconds=4))
        last_failure = ""
        while True:
            try:
                if is_a_member():
                    self.work()
                last_failure = ""
            except OSError as error:
                if str(error) != last_failure:
                    log(f"This round has failed: {error}")
                last_failure = str(error)
            time.sleep(SECONDS_BETWEEN_ROUNDS)


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
