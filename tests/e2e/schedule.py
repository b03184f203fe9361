"""Which files of scenarios run where. `python -m tests.e2e.schedule PART` prints the paths of one part.

Each list starts with its slowest files, so that no worker is left alone with a long one at the end.
"""

import sys

CI = """
    control_plane lost_quorum gate workers dedicated restore upgrades lone_control_plane releases restore_from_file
    protection recover slips private prod storage traffic pods manifests downstream dev yaml manual own_machines import
    init foreign_addresses config_commands scripts
"""
# `make soak` gives a shard its number as the random seed. A seed is the longest file, and is slower on a busy machine,
# so the files beside it must end well before it does.
SHARDS = {
    "1": "random live status troubled_starts features",
    "2": "random reboot recipes undoing addresses surroundings stock own_coordinator https_example conversion",
    "3": "random nodes released_features node_edits credentials_and_rebuilds interruptions",
    "4": "dead_control_planes ingress_traffic released_traffic api_traffic status_lone_node status_drift "
    "moving_addresses",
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
