"""The phases of an installation of k3s, one to a file. Each takes the result of the phase before it.

In their order: `prepare_nodes`, `found_cluster`, `update_control_planes`, `update_workers`, `wait_for_ingress`,
`reconcile_members` and `wait_for_addons`. The components call them, and put their own work between them.
"""
