"""Backups of volumes: Velero, its folder and password, and the hold on claims that wait for a restore."""
