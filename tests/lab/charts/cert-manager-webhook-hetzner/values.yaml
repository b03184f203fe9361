tolerations: []
podAnnotations: {}
