"""A k3s cluster on Hetzner Cloud, with its add-ons, in one `pulumi up`."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .public import *  # noqa: F403
else:
    # Importing Pulumi's providers takes seconds, and the `kube-hetzner` command must start without them.

    def __getattr__(name: str) -> object:
        public = importlib.import_module(".public", __name__)
        globals().update({each: getattr(public, each) for each in ["__all__", *public.__all__]})
        if name not in globals():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals()})
