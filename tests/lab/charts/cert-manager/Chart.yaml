apiVersion: v2
name: cert-manager
version: v1.21.1
description: A stand-in, with the scheduling of the real chart
