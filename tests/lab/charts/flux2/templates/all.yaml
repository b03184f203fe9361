{{- range $kind, $names := dict "GitRepository" (list "gitrepositories" "source") "Kustomization" (list "kustomizations" "kustomize") }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: {{ first $names }}.{{ last $names }}.toolkit.fluxcd.io}
spec:
  group: {{ last $names }}.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: {{ $kind }}, plural: {{ first $names }}}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
{{- end }}
