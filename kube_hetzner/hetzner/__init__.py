"""The network, firewalls, servers and load balancers. This layer yields hosts."""
