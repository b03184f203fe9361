image: {repository: docker.io/velero/velero, tag: v1.18.1}
configuration: {extraArgs: []}
nodeAgent: {}
upgradeCRDs: true
snapshotsEnabled: true
