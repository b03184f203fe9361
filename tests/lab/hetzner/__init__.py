"""A stand-in for the Hetzner Cloud API. It only keeps records; `world` makes them true."""
