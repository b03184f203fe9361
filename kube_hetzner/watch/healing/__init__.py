"""Frees the pods and the Floating IPs of a node that has died.

`decisions.py` and `addresses.py` decide, as pure functions. `service.py` gathers their facts and carries them out.
"""
