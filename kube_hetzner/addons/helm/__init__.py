"""Installs a Helm release, and reads what Helm has recorded of it."""
