"""What a new project needs beside its files: its packages, a place for its state, its stacks and their secrets."""
