{{- if and .Values.installCRDs .Values.crds.enabled }}
{{- fail "installCRDs and crds.enabled exclude each other" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: cert-manager}
spec:
  selector: {matchLabels: {app: cert-manager}}
  template:
    metadata: {labels: {app: cert-manager}}
    spec:
      tolerations: {{ toJson .Values.tolerations }}
      # The real image names a user who is not root.
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: controller
          image: lab/idle:lab
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
{{- if or .Values.installCRDs .Values.crds.enabled }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterissuers.cert-manager.io}
spec:
  group: cert-manager.io
  scope: Cluster
  names: {kind: ClusterIssuer, plural: clusterissuers}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
{{- end }}
