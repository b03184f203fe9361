name: https
description: An app on HTTPS under your domain, whose DNS zone is at Hetzner
runtime: python
