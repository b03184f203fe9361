"""Logins for people: `kubeconfig --user`, and `logins`.

Each login is a ServiceAccount of its own with one binding, as a certificate could not be revoked.
"""
