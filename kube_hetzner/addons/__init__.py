"""The add-ons: upstream Helm charts at pinned versions, one file each."""
