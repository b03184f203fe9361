"""What leads traffic to the nodes: load balancers, Floating IPs and DNS records."""
