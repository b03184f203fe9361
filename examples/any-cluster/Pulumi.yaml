name: any-cluster
description: Providers from the credentials of any cluster
runtime: python
