"""What each command does, in a file of its own. `cli/arguments.py` has their arguments and their help."""
