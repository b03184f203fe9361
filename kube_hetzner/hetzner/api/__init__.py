"""Talks to Hetzner's API: the client, the token, the provider, and the requests that we make ourselves."""
