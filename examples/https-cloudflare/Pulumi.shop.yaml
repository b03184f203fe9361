config:
  host: shop.example.com
  zoneId: 0123456789abcdef0123456789abcdef
  kube-hetzner:ingress:
    floatingIp: true
  kube-hetzner:addons:
    traefik: {redirectToHttps: true}
    certManager: {enabled: true, acmeEmail: admin@example.com}
