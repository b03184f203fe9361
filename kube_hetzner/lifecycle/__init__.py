"""What is known of each version of k3s: when it ends, what it removes, and the way from one version to another.

The diagnosis imports this package, so it uses only the standard library of Python 3.8, and reads nothing.
"""
