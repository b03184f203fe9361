apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Chart.Name }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ .Chart.Name }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: {{ .Chart.Name }}, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Chart.Name }}}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy: {{ toJson .Values.strategy }}
  selector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ .Chart.Name }}
      hostNetwork: {{ .Values.networking.enabled }}
      dnsPolicy: {{ .Values.dnsPolicy }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations:
        - {key: node.cloudprovider.kubernetes.io/uninitialized, value: "true", effect: NoSchedule}
        - {key: CriticalAddonsOnly, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/not-ready, effect: NoExecute}
        {{- range .Values.additionalTolerations }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: manager
          image: lab/hcloud-cloud-controller-manager:lab
          ports: [{containerPort: 8233}]
          env:
            - {name: LEADER_ELECT, value: {{ gt (int .Values.replicaCount) 1 | quote }}}
            {{- range $name, $source := .Values.env }}
            - {{ merge (dict "name" $name) $source | toJson }}
            {{- end }}
            {{- if .Values.networking.enabled }}
            - {name: HCLOUD_NETWORK, valueFrom: {secretKeyRef: {name: hcloud, key: network}}}
            {{- end }}
