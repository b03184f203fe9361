"""Asks a machine about itself, and a control plane about the cluster. `diagnosis/` judges the answers.

The control planes ask the same questions for their alerts, so this uses only the standard library of Python 3.8.
"""
