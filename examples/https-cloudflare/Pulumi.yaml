name: https-cloudflare
description: An app on HTTPS under your domain, whose DNS zone is at Cloudflare
runtime: python
