"""The kinds of value that settings hold, and how each is read from what people write."""
