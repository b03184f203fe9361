apiVersion: v2
name: cert-manager-webhook-hetzner
version: 0.9.0
description: A stand-in, with the scheduling of the real chart and its need for cert-manager
