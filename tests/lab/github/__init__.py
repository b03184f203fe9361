"""A stand-in for GitHub: one repository with its API, and a runner for its workflow."""
