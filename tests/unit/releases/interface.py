"""Prints the public names and signatures of the `kube_hetzner` in the working folder, as JSON."""

import inspect
import json
import typing

import kube_hetzner
from kube_hetzner.settings import args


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
    """By each path from which a name can be imported."""
    found = {f"{args.__name__}:{name}": each for name, each in vars(args).items() if typing.is_typeddict(each)}
    for name in kube_hetzner.__all__:
        thing = getattr(kube_hetzner, name)
        found |= {f"kube_hetzner:{name}": thing, f"{thing.__module__}:{name}": thing}
    return {path: describe(thing) for path, thing in found.items()}


if __name__ == "__main__":
    print(json.dumps(interface()))
