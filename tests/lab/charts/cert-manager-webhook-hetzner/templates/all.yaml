{{- if not (.Capabilities.APIVersions.Has "cert-manager.io/v1") }}
{{- fail "the real chart has Issuers and Certificates, which need cert-manager's CRDs" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: cert-manager-webhook-hetzner}
spec:
  selector: {matchLabels: {app: cert-manager-webhook-hetzner}}
  template:
    metadata: {labels: {app: cert-manager-webhook-hetzner}}
    spec:
      tolerations: {{ toJson .Values.tolerations }}
      # The real image names a user who is not root.
      securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: webhook
          image: lab/idle:lab
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
