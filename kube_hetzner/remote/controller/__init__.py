"""Makes the decisions that can cost etcd its quorum. It runs on control planes, where the shell scripts ask it.

`observe` gathers the `facts`, `decisions` turns them into an answer, and `__main__` prints that for the script to carry
out. `waiting_pods` explains a wait for pods that has failed, `spares` keeps two pods of what every node needs, and
`removed_apis` finds what an upgrade would break. The package runs with the node's own `python3`, so
it uses only the standard library of Python 3.8.
"""
