"""Gets what the lab is made of, into the user's cache. This is the only part that uses the network."""
