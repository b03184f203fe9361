"""kured: reboots the nodes whose updates need it."""

from typing import Any

from ...settings.model import Kured
from ..helm.chart import MARK, HelmChart

KURED = HelmChart.of_addon("kured", "6.1.0", "https://kubereboot.github.io/charts")


def kured_values(settings: Kured, *, drain_timeout: int, drain_force: bool) -> dict[str, Any]:
    return {
        "podAnnotations": MARK,
        "tolerations": [{"operator": "Exists"}],
        # All its pods are updated at once. They serve no traffic, and one at a time they would take half a minute for
        # each node.
        "maxUnavailable": "100%",
        "configuration": {
            "concurrency": 1,
            "drainTimeout": f"{drain_timeout}s",
            "forceReboot": drain_force,
            "rebootDays": settings.days,
            "startTime": settings.start_time or "",
            "endTime": settings.end_time or "",
            "timeZone": settings.time_zone,
        },
    }
