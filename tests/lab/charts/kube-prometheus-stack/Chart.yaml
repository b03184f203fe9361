apiVersion: v2
name: kube-prometheus-stack
version: 88.5.3
description: A stand-in that runs the real Prometheus and Alertmanager, with no operator, and a page in Grafana's place
