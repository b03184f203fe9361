"""What `init --from` does alike for every other tool: reading its settings, and collecting ours."""
