autoscalingGroups: []
cloudProvider: aws
dnsPolicy: ClusterFirst
extraArgs: {}
extraEnv: {}
extraEnvSecrets: {}
extraVolumeSecrets: {}
image: {tag: v1.35.0}
nodeSelector: {}
podAnnotations: {}
tolerations: []
