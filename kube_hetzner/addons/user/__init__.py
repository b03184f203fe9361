"""The user's own charts and manifests."""
