"""Each add-on's pinned chart and our values for it, in a file of its own."""
