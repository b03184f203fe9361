"""The cluster's machines: static nodes, autoscaled groups, the gateway and dedicated servers."""
