"""The lab: the unmodified product on real tools, with stand-ins for what cannot be had. See docs/lab.md."""
