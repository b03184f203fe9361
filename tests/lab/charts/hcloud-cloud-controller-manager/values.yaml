env:
  HCLOUD_TOKEN: {valueFrom: {secretKeyRef: {name: hcloud, key: token}}}
networking: {enabled: false, clusterCIDR: 10.244.0.0/16}
replicaCount: 1
dnsPolicy: Default
strategy: {}
additionalTolerations: []
podAnnotations: {}
nodeSelector: {}
affinity: {}
