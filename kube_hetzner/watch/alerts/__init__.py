"""Judges the cluster each minute as `status` does, and tells a webhook when a problem starts, lasts and ends."""
