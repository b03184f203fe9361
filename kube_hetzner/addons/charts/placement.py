"""Where the add-ons' pods may run."""

from ...settings.values.kubernetes import DEDICATED_LABEL, DEDICATED_VALUE

# The CCM and the CSI driver's controller ask the metadata service about their own server, which must be in the cloud.
_IN_THE_CLOUD = {"matchExpressions": [{"key": DEDICATED_LABEL, "operator": "NotIn", "values": [DEDICATED_VALUE]}]}
OFF_DEDICATED_SERVERS = {
    "affinity": {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [_IN_THE_CLOUD]}}
    }
}
