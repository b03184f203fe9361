"""StorageClasses: their names, and which of them is the default."""

from collections.abc import Iterator, Mapping, Sequence

from ...common.option_values import disabled_parts
from ...errors import Problem
from ..model import Csi, Settings
from ..pools import Pool
from ..values.reading import as_list
from .options import server_layers

_RESERVED = {
    "hcloud-volumes": "is the class that the driver always has. Use another name, and make that one the default.",
    "local-path": "is the class of addons.local_storage. Use another name.",
}


def classes(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    local = settings.addons.local_storage
    others = ["addons.local_storage.default_storage_class"] if local.enabled and local.default_storage_class else []
    return check_classes(settings.addons.csi, "addons.csi", other_defaults=others)


def check_classes(csi: Csi, path: str, other_defaults: Sequence[str] = ()) -> Iterator[Problem]:
    for name in csi.storage_classes.keys() & _RESERVED.keys():
        yield Problem(f"{path}.storage_classes.{name}", _RESERVED[name])
    if csi.storage_classes and isinstance(csi.values, Mapping) and "storageClasses" in csi.values:
        yield Problem(f"{path}.values.storageClasses", f"would replace all of {path}.storage_classes. Keep one.")
    elif csi.reclaim_policy == "Retain" and _own_class_deletes_volumes(csi):
        message = f"has no effect, as {path}.values.storageClasses replaces our class, so volumes would be deleted."
        yield Problem(f"{path}.reclaim_policy", f"{message} Remove that value, or set reclaimPolicy in it.")
    defaults = [f"{path}.storage_classes.{name}.default" for name, each in csi.storage_classes.items() if each.default]
    if csi.default_storage_class and "default_storage_class" in csi.model_fields_set:
        defaults.append(f"{path}.default_storage_class")
    if csi.enabled and len(defaults := [*defaults, *other_defaults]) > 1:
        yield Problem(defaults[0], f"makes a second default class, beside {defaults[1]}. Keep one.")


def _own_class_deletes_volumes(csi: Csi) -> bool:
    classes = as_list(csi.values.get("storageClasses")) if isinstance(csi.values, Mapping) else []
    usual = (each for each in classes if isinstance(each, Mapping) and each.get("name") == "hcloud-volumes")
    return any(each.get("reclaimPolicy") in (None, "Delete") for each in usual)


def local_storage(settings: Settings, pools: Sequence[Pool]) -> Iterator[Problem]:
    local = settings.addons.local_storage
    if local.default_storage_class and not local.enabled:
        message = "needs the provisioner. Set addons.local_storage.enabled to true."
        yield Problem("addons.local_storage.default_storage_class", message)
    for path, options in server_layers(settings).items():
        if local.enabled and "local-storage" in disabled_parts(options):
            yield Problem(f"{path}.disable", "names local-storage, and addons.local_storage is on. Take it out here.")
