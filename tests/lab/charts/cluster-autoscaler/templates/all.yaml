apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-autoscaler}
spec:
  selector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: cluster-autoscaler
          image: autoscaling/cluster-autoscaler
          command:
            - ./cluster-autoscaler
            {{- range .Values.autoscalingGroups }}
            - --nodes={{ list .minSize .maxSize .instanceType .region .name | join ":" }}
            {{- end }}
          env:
            {{- range $name, $value := .Values.extraEnv }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- range $name, $secret := .Values.extraEnvSecrets }}
            - {name: {{ $name }}, valueFrom: {secretKeyRef: {{ toJson $secret }}}}
            {{- end }}
