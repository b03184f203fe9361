apiVersion: v2
name: hcloud-csi
version: 2.22.1
description: A stand-in, with the scheduling and roll-out behaviour of the real chart
