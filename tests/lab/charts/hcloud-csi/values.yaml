controller:
  replicaCount: 1
  updateStrategy: {type: RollingUpdate}
  podDisruptionBudget: {create: true}
  podAnnotations: {}
  tolerations: []
  volumeExtraLabels: {}
node: {hostNetwork: false}
storageClasses: [{name: hcloud-volumes, defaultStorageClass: true, reclaimPolicy: Delete}]
