"""Snapshots of etcd: the options for taking them, and the file that a cluster is restored from."""
