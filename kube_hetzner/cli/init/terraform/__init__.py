"""`init --from`: the stacks for a kube.tf of the Terraform module kube-hetzner, in its versions 2 and 3."""

from ....hetzner.api.catalogue import Catalogue
from ..converting.conversion import Conversion
from ..converting.old_config import OldConfig
from ..converting.two_stacks import two_stacks
from ..stacks import NewStack
from .module import read_module
from .networking import carry_networking
from .pools import carry_pools
from .software import carry_software

__all__ = ["convert", "read_module"]


def convert(old: OldConfig, project: str, catalogue: Catalogue | None) -> list[NewStack]:
    new = Conversion(old)
    layout = carry_pools(old.top, new)
    carry_networking(old.top, layout, new)
    carry_software(old, new)
    for setting in ("protect", "protect_at_hetzner"):
        new.put(setting, True, "the module")
    return two_stacks(old, new, project, catalogue)
