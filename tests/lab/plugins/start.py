"""Starts a stand-in plugin with only Pulumi's protocol, as the rest of the SDK takes a third of its start."""

import gc
import importlib.util
import sys

if __name__ == "__main__":
    gc.disable()
    for package in ("pulumi", "pulumi.runtime"):  # A package that is never executed still finds its submodules.
        sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    plugin = importlib.import_module(f"{__package__}.{sys.argv.pop(1)}")
    gc.freeze()
    gc.enable()
    plugin.main()
