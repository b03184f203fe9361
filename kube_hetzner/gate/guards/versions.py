"""Refuses a version that k3s cannot go to, or that removes what is in use. Warns of a version that is near its end."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from ...errors import Caution, Problem
from ...hetzner.planning.plan import Plan
from ...k3s.config.k3s_files import GATEWAY_CRDS
from ...lifecycle import endings
from ...lifecycle.removals import removed_among
from ...lifecycle.table import GATEWAY_API_OF_K3S, MINORS
from ...lifecycle.versions import minor, obstacle
from ...preview.setting_changes import listed
from ...remote.controller import removed_apis
from ...settings.checks.options import all_layers, flags
from ...settings.model import Addons, K3sSettings
from ...settings.pools import Pool
from ...state.upgrades import has_forgotten_its_version
from ..k3s_facts import GATEWAY_GROUP, K3sFacts


def check_version(k3s: K3sFacts, settings: K3sSettings, pools: Sequence[Pool] = ()) -> Iterator[Problem]:
    old, new = k3s.running_version, k3s.version
    if old and has_forgotten_its_version(old, new, is_set=k3s.is_version_set):
        fix = f"Set it to {old} to keep that, or to a later version to upgrade."
        yield Problem("k3s_version", f"is not set, and the cluster runs {old}. {fix}")
    elif old and k3s.is_upgrade:
        if reason := obstacle(old, new):
            yield Problem("k3s_version", reason)
        yield Caution("", f"This upgrades k3s from {old} to {new}, and cannot be undone.")
    if k3s.is_missing:
        yield Problem("k3s_version", f"there is no k3s {new} to download. Check k3s_version and k3s_download_url.")
    yield from _check_removals(k3s, settings, pools)
    yield from _check_gateway_crds(k3s)
    if ending := endings.of_kubernetes(minor(new), k3s.today):
        yield Caution("k3s_version", f"{ending} `kube-hetzner upgrade` moves a cluster to a newer version.")


def _check_removals(k3s: K3sFacts, settings: K3sSettings, pools: Sequence[Pool]) -> Iterator[Problem]:
    old, new = minor(k3s.running_version) if k3s.running_version else 0, minor(k3s.version)
    for path, options in all_layers(settings, pools).items():
        for option in (each for each in options if each.endswith("-arg")):
            for kind, name, since in removed_among(option, flags(options, option), old, new):
                if name not in settings.ignore_removed:
                    yield Problem(
                        f"{path}.{option}",
                        f"has the {kind} {name}, which k3s 1.{since} has removed, so {k3s.version} would not start. "
                        "Take it out. To try regardless, add its name to ignore_removed.",
                    )
    if refusal := removed_apis.refusal(k3s.removed_apis, settings.ignore_removed, new):
        yield Problem("k3s_version", refusal)


def _check_gateway_crds(k3s: K3sFacts) -> Iterator[Problem]:
    """Refuses to let k3s overwrite a CRD that has fields which its own lacks. The objects would lose those fields."""
    richer = [
        name
        for name, notes in k3s.gateway_crds.items()
        if notes.get(f"{GATEWAY_GROUP}/channel") != "standard"
        or _numbers(notes.get(f"{GATEWAY_GROUP}/bundle-version", "")) > _numbers(GATEWAY_API_OF_K3S)
    ]
    if richer:
        yield Problem(
            "k3s_version",
            f"{k3s.version} would overwrite these CRDs with those of the standard channel of {GATEWAY_API_OF_K3S}, "
            f"which could drop fields of your routes: {listed(richer)}. To keep yours, add {GATEWAY_CRDS} to the list "
            "k3s_config.disable.",
        )


def check_images(plan: Plan, today: date) -> Iterator[Problem]:
    for pool in plan.pools:
        if pool.max_servers and (ending := endings.of_system(plan.image(pool), today)):
            path = "image" if pool.image == plan.settings.image else f"{pool.path}.image"
            yield Caution(path, f"{ending} Set a newer image, and run `kube-hetzner replace --outdated`.")


def check_charts(version: str, addons: Addons) -> Iterator[Problem]:
    """Warns of a chart that is not made for the version. It may well work, so it is not refused."""
    if not (known := MINORS.get(minor(version))):
        yield Caution(
            "k3s_version",
            f"this release of kube-hetzner knows Kubernetes 1.{min(MINORS)} to 1.{max(MINORS)}, and not {version}. Set "
            "addons.ccm.version and addons.csi.version to suit.",
        )
        return
    for name, oldest in known.oldest_charts.items():
        addon = getattr(addons, name)
        if addon.enabled and addon.version and _numbers(addon.version) < _numbers(oldest):
            message = f"is too old for Kubernetes 1.{minor(version)}. Set it to {oldest} or later, or take it out."
            yield Caution(f"addons.{name}.version", message)


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall(r"\d+", version)[:3]]
