controller: {replicaCount: 1, podAnnotations: {}, tolerations: [], volumeExtraLabels: {}}
storageClasses: [{name: hcloud-volumes, defaultStorageClass: true, reclaimPolicy: Delete}]
