"""Prometheus and Grafana, set up for k3s. `watch/alerts/prometheus.py` takes their alerts to the webhook."""
