podAnnotations: {}
tolerations: []
