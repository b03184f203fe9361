"""`init --from`: the stacks for a configuration of vitobotta/hetzner-k3s."""

from ....hetzner.api.catalogue import Catalogue
from ..converting.conversion import Conversion
from ..converting.old_config import OldConfig, Part
from ..converting.two_stacks import two_stacks
from ..stacks import NewStack
from .config_file import read_config
from .networking import carry_networking
from .pools import carry_pools
from .software import carry_addons, carry_backups, carry_k3s

__all__ = ["convert", "read_config"]


def convert(old: OldConfig, project: str, catalogue: Catalogue | None) -> list[NewStack]:
    new = Conversion(old)
    carry_pools(old.top, new)
    carry_networking(old.top, new)
    carry_k3s(old.top, new)
    carry_addons(old.top, new)
    carry_backups(old.top, new)
    _carry_the_rest(old.top, new)
    return two_stacks(old, new, project, catalogue)


def _carry_the_rest(top: Part, new: Conversion) -> None:
    top.ignore("config_format_version")
    top.leave_out("hetzner_token", "It is a secret. Export it as HCLOUD_TOKEN.")
    top.leave_out("kubeconfig_path", "No such file is kept. Run `kube-hetzner kubeconfig --merge`.")
    top.leave_out("include_instance_type_in_instance_name", "Servers are named after their pool.", unless=False)
    top.leave_out("protect_against_deletion", "prod is always written with protect: true.", unless=True)
    for setting in ("protect", "protect_at_hetzner"):
        new.put(setting, True, top.path("protect_against_deletion"))
