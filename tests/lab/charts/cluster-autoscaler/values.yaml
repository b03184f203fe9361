autoscalingGroups: []
extraEnv: {}
extraEnvSecrets: {}
nodeSelector: {}
podAnnotations: {}
tolerations: []
