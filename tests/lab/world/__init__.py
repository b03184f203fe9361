"""Containers, networks, firewalls and balancers that follow the stand-in API's records."""
