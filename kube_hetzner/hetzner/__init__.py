"""The resources at Hetzner: the network, firewalls, servers and load balancers."""
