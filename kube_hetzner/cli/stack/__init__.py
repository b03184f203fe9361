"""What the command reads from a stack's state, and how it reaches the machines that the state names."""
