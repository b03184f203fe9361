image: {tag: null}
deployment: {kind: Deployment, podAnnotations: {}, minReadySeconds: 0, terminationGracePeriodSeconds: 60}
updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}
nodeSelector: {}
tolerations: []
priorityClassName: ""
additionalArguments: []
ports:
  traefik: {port: 8080, exposedPort: 8080, expose: {default: false}}
  web: {port: 8000, exposedPort: 80, expose: {default: true}, proxyProtocol: {trustedIPs: []}}
  websecure: {port: 8443, exposedPort: 443, expose: {default: true}, proxyProtocol: {trustedIPs: []}}
service: {spec: {type: LoadBalancer}}
extraObjects: []
gateway: {name: "", annotations: {}, listeners: {web: {port: 8000, protocol: HTTP}}}
providers:
  kubernetesGateway: {enabled: false, statusAddress: {ip: "", service: {enabled: true}}}
  kubernetesIngressNGINX: {enabled: false, publishStatusAddress: "", httpEntryPoint: web, httpsEntryPoint: websecure}
  kubernetesIngress: {publishedService: {enabled: true}, ingressEndpoint: {ip: ""}}
