apiVersion: v2
name: cluster-autoscaler
version: 9.59.0
description: A stand-in, with the scheduling of the real chart
