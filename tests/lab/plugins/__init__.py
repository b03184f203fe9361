"""Stand-ins for the Python language host and the command and hcloud plugins."""
