name: two-clusters
description: Two clusters in two Hetzner projects, in one stack
runtime: python
