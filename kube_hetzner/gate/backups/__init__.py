"""The gate's part in backups of volumes: what it asks the bucket, and what it refuses."""
