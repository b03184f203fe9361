"""The region that requests to a bucket are signed for, where the user names none."""

import re

DEFAULT_REGION = "us-east-1"  # k3s's own, which most S3 services take whatever their place.

# Hetzner is reported to refuse some requests for another region than the endpoint's location, and AWS redirects them.
_ENDPOINTS = (r"([a-z]+\d+)\.your-objectstorage\.com", r"s3[.-](?:dualstack\.)?([a-z]{2}-[a-z-]+-\d+)\.amazonaws\.com")


def region_of(endpoint: str) -> str:
    """Returns the region that the endpoint's host name tells, or else the default."""
    host = re.sub(r"^https?://|(:\d+)?/?$", "", endpoint.lower())
    return next((found[1] for pattern in _ENDPOINTS if (found := re.fullmatch(pattern, host))), DEFAULT_REGION)
