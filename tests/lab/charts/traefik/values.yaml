deployment: {kind: Deployment, podAnnotations: {}}
updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
nodeSelector: {}
tolerations: []
priorityClassName: ""
additionalArguments: []
ports:
  web: {port: 8000, exposedPort: 80, proxyProtocol: {trustedIPs: []}}
  websecure: {port: 8443, exposedPort: 443, proxyProtocol: {trustedIPs: []}}
service: {spec: {type: LoadBalancer}}
providers:
  kubernetesIngress: {publishedService: {enabled: true}, ingressEndpoint: {ip: ""}}
