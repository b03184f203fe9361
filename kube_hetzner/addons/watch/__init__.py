"""Puts the services of `watch/` on the control planes, and pauses them while Pulumi changes the cluster."""
