# yaml-language-server: $schema=schema.json
# Three control planes and three workers over three locations, behind two load balancers.
config:
  kube-hetzner:location: nbg1
  kube-hetzner:controlPlane:
    count: 3
    serverType: cx23
    locations: [nbg1, fsn1, hel1]
  kube-hetzner:nodePools:
    worker:
      count: 3
      serverType: cx33
      locations: [nbg1, fsn1, hel1]
  kube-hetzner:api:
    loadBalancer: true
  kube-hetzner:ingress:
    loadBalancer: true
    proxyProtocol: true
