apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ .Values.cloudProvider }}-cluster-autoscaler
  labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      dnsPolicy: {{ .Values.dnsPolicy }}
      volumes:
        {{- range $name, $secret := .Values.extraVolumeSecrets }}
        - {name: {{ $name }}, secret: {secretName: {{ $secret.name }}}}
        {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: cluster-autoscaler
          image: lab/idle:lab
          volumeMounts:
            {{- range $name, $secret := .Values.extraVolumeSecrets }}
            - {name: {{ $name }}, mountPath: {{ required "Must specify mountPath!" $secret.mountPath }}}
            {{- end }}
          command:
            - ./cluster-autoscaler
            {{- range .Values.autoscalingGroups }}
            - --nodes={{ list .minSize .maxSize .instanceType .region .name | join ":" }}
            {{- end }}
            {{- range $flag, $value := .Values.extraArgs }}
            - --{{ $flag }}={{ $value }}
            {{- end }}
          env:
            {{- range $name, $value := .Values.extraEnv }}
            - {name: {{ $name }}, value: {{ quote $value }}}
            {{- end }}
            {{- range $name, $secret := .Values.extraEnvSecrets }}
            - {name: {{ $name }}, valueFrom: {secretKeyRef: {{ toJson $secret }}}}
            {{- end }}
