"""`python3 -m kube_hetzner.watch alerts | healing | test-alert | pause NAME SECONDS`, on a control plane.

Each part imports only what it needs, which keeps the memory of the services small.
"""

from __future__ import annotations

import sys


def main(part: str, *arguments: str) -> None:
    if part == "healing":
        from .healing.service import Healer

        Healer().serve()
    elif part == "alerts":
        from .alerts.service import Alerter

        Alerter().serve()
    elif part == "test-alert":
        from .alerts.service import send_a_test

        send_a_test()
    else:
        from .pauses import pause

        pause(arguments[0], float(arguments[1]))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(str(error))
