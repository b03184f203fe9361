"""The private network, and the firewalls on the public network."""
