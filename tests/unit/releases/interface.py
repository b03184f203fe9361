"""Prints the public names and signatures of the `kube_hetzner` in the working folder, as JSON."""

import inspect
import json
import typing

import kube_hetzner


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, each.default is not each.empty] for each in listed]


def describe(thing):
    if typing.is_typeddict(thing):
        return {"keys": sorted(thing.__annotations__), "required": sorted(thing.__required_keys__)}
    ours = [base for base in thing.__mro__ if base.__module__.startswith("kube_hetzner")]
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    public = sorted(name for name in names if name == "__init__" or not name.startswith("_"))
    methods = {name: getattr(thing, name) for name in public if inspect.isroutine(getattr(thing, name, None))}
    return {"members": public, "methods": {name: parameters(method) for name, method in methods.items()}}


def interface():
    """The names that the manual shows are those of the package itself."""
    return {f"kube_hetzner:{name}": describe(getattr(kube_hetzner, name)) for name in kube_hetzner.__all__}


if __name__ == "__main__":
    print(json.dumps(interface()))
