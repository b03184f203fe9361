config:
  host: shop.example.com
  kube-hetzner:ingress:
    floatingIp: true
  kube-hetzner:dns:
    zone: example.com
    names: [example.com, "*.example.com"]
  kube-hetzner:addons:
    traefik: {redirectToHttps: true}
    certManager: {enabled: true, acmeEmail: admin@example.com, dns01: true}
