"""Which files of scenarios run where. `python -m tests.e2e.schedule PART` prints the paths of one part.

Each list starts with its slowest files, so that no worker is left alone with a long one at the end.
"""

import sys

CI = """
    healing lost_quorum gate control_plane lone_control_plane protection releases dedicated recover workers restore
    restore_from_file storage upgrades pods dev volume_backups moving_in private slips manifests yaml init
    foreign_addresses scripts config_commands
"""
# `make soak` gives a shard its number as the random seed. No shard has two files that send requests under load,
# which take most of a core. `prod` comes last, as its six nodes starve its API server while other clusters start.
SHARDS = {
    "1": "random released_traffic released_features troubled_starts stock https_example credentials_and_rebuilds "
    "status_lone_node own_coordinator",
    "2": "random ingress_traffic status_drift recipes undoing",
    "3": "random api_traffic moving_addresses node_edits conversion features surroundings",
    "4": "dead_control_planes live status nodes interruptions addresses",
    "5": "lost_project volumes backup_troubles manual import prod",
    "6": "healing_limits alerts reboot monitoring second_pods",
    "7": "team traffic routing downstream own_machines",
    "8": "upgrade_command hardening key_rotation removals outdated_servers",
}
PARTS = {
    "ci": [f"tests/e2e/test_{name}.py" for name in CI.split()],
    **{shard: [f"tests/e2e/soak/test_{name}.py" for name in names.split()] for shard, names in SHARDS.items()},
}
PARTS["soak"] = list(dict.fromkeys(path for shard in SHARDS for path in PARTS[shard]))

if __name__ == "__main__":
    if sys.argv[1] not in PARTS:
        sys.exit(f"There is no shard {sys.argv[1]}. Set SHARD to one of {', '.join(SHARDS)}.")
    print(*PARTS[sys.argv[1]])
