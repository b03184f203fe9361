"""What a bucket answers when it refuses. The control planes import this too."""

from __future__ import annotations

_BAD_KEYS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch")


class BucketError(OSError):
    """`code` is what the service has answered, or None if it has not."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.message, self.code = message, code
        self.has_bad_keys, self.is_missing = code in _BAD_KEYS, code == "NoSuchBucket"
