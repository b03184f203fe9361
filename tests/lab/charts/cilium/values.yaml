MTU: 0
podAnnotations: {}
tolerations: [{operator: Exists}]
operator: {replicas: 2}
