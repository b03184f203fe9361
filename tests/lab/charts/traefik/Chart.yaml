apiVersion: v2
name: traefik
version: 41.3.0
description: A stand-in, with the scheduling and roll-out behaviour of the real chart
