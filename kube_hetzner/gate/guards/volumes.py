"""Refuses an edit after which a volume could not be read, or would be gone with its node."""

from collections.abc import Iterator

from ...common.names import OUR_PREFIX
from ...errors import Problem
from ...hetzner.servers.autoscaling import template_hash
from ...preview.setting_changes import listed
from ...remote.controller.local_volumes import is_disposable
from ...settings.model import Volumes
from ..facts import Facts
from ..lookups import Passphrase

DISPOSABLE = "addons.local_storage.disposable_claims"


def check_passphrase(passphrase: Passphrase, settings: Volumes, path: str, *, is_restored: bool) -> Iterator[Problem]:
    setting, volumes = f"{path}.encryption_passphrase", ", ".join(passphrase.volumes)
    if volumes and passphrase.is_dropped:
        yield Problem(
            path,
            f"would lose its passphrase, without which these volumes cannot be read: {volumes}. Keep an encrypted "
            f"class, or set {setting} to the output volume_passphrase, until they are deleted.",
        )
    elif volumes and passphrase.is_changed:
        message = f"cannot change, as these volumes are encrypted with the old one: {volumes}."
        yield Problem(setting, f"{message} Put it back, or remove it to keep the old one.")
    elif (
        is_restored and settings.has_passphrase and settings.encryption_passphrase is None and not passphrase.is_stored
    ):
        yield Problem(
            setting,
            "is required in a restore, or the snapshot's encrypted volumes could not be read. Give the old stack's "
            "output volume_passphrase. If this cluster exists already, take restore out instead.",
        )


def check_local_volumes(facts: Facts) -> Iterator[Problem]:
    """Refuses to remove a node with a local volume. `membership` would too, but only after buying a successor."""
    local, contents = facts.settings.addons.local_storage, facts.contents
    if contents.silence and local.enabled:
        running = {str(server.id): server.name for server in facts.plan.existing if server.status != "off"}
        if names := [running[server.id] for server in facts.servers.edited_away if server.id in running]:
            message = (
                f"{listed(names)} would leave, and may hold local volumes. Nobody can tell, as {contents.silence}."
            )
            yield Problem("addons.local_storage", f"{message} Undo the edit until the API answers.")
    leaving_nodes = _leaving_nodes(facts) if contents.local_volumes else set()
    for claim, nodes in contents.local_volumes:
        if nodes <= leaving_nodes and not is_disposable(claim, local.disposable_claims):
            yield Problem(
                "node_pools",
                f"{listed(sorted(nodes))} would leave, and holds the local volume of the claim {claim}. Undo the edit, "
                f"or copy the data and delete the claim. If it may be lost, name the claim in {DISPOSABLE}.",
            )


def _leaving_nodes(facts: Facts) -> set[str]:
    """Returns our nodes that the settings no longer ask for: static, dedicated or autoscaled."""
    pools, generation = facts.plan.pools, facts.settings.generation
    staying = {server.outputs["name"] for server in facts.servers.kept.values()}
    staying |= {host for pool in pools for host in pool.hosts}
    templates = {template_hash(pool, generation) for pool in pools if pool.autoscale}

    def leaves(name: str, template: str | None, key: str | None) -> bool:
        return template not in templates if template else key is not None and name not in staying

    return {
        name
        for name, labels in facts.contents.nodes.items()
        if leaves(name, labels.get(f"{OUR_PREFIX}autoscaled"), labels.get(f"{OUR_PREFIX}node"))
    }
