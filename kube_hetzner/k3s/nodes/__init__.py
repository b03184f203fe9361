"""The steps that prepare, join, update and remove the cluster's nodes."""
