"""The two services that look after a cluster while nobody does: `alerts` tells, and `healing` acts.

Both run on every control plane, where a Lease lets one act. They use only the standard library of Python 3.8.
`addons/watch/` installs them.
"""
