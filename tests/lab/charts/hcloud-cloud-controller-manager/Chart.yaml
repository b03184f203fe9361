apiVersion: v2
name: hcloud-cloud-controller-manager
version: 1.35.0
description: A stand-in, with the scheduling and roll-out behaviour of the real chart
