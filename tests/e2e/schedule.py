"""Which files of scenarios run where. `python -m tests.e2e.schedule PART` prints the paths of one part.

Each list starts with its slowest files, so that no worker is left alone with a long one at the end.
"""

import sys

CI = """
    control_plane lost_quorum gate workers dedicated restore upgrades lone_control_plane releases restore_from_file
    protection recover slips private prod storage traffic pods manifests downstream dev yaml manual own_machines import
    init foreign_addresses config_commands scripts
"""
SHARDS = {
    "1": "random troubled_starts https_example conversion",
    "2": """
        dead_control_planes status node_edits ingress_traffic interruptions credentials_and_rebuilds api_traffic
        status_drift stock recipes undoing surroundings
    """,
    "3": """
        live nodes released_traffic released_features features status_lone_node moving_addresses reboot addresses
        own_coordinator
    """,
}
PARTS = {
    "ci": [f"tests/e2e/test_{name}.py" for name in CI.split()],
    **{shard: [f"tests/e2e/soak/test_{name}.py" for name in names.split()] for shard, names in SHARDS.items()},
}
PARTS["soak"] = [path for shard in SHARDS for path in PARTS[shard]]

if __name__ == "__main__":
    if sys.argv[1] not in PARTS:
        sys.exit(f"There is no shard {sys.argv[1]}. Set SHARD to one of {', '.join(SHARDS)}.")
    print(*PARTS[sys.argv[1]])
