"""A cluster's hardening profile, and its files. The options are in `settings/hardening.py`."""
