installCRDs: false
crds: {enabled: false}
tolerations: []
