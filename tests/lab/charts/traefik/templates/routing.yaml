{{- range .Values.extraObjects }}
---
{{ toJson . }}
{{- end }}
{{- if .Values.providers.kubernetesGateway.enabled }}
{{- $ports := list }}
{{- range .Values.ports }}
{{- $ports = append $ports (int .port) }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: traefik}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: {{ .Values.gateway.name | default "traefik-gateway" }}
  annotations: {{ toJson .Values.gateway.annotations }}
spec:
  gatewayClassName: traefik
  listeners:
    {{- range $name, $listener := .Values.gateway.listeners }}
    {{- if not (has (int .port) $ports) }}
    {{- fail "a listener's port must be that of an entry point" }}
    {{- end }}
    - name: {{ $name }}
      port: {{ .port }}
      protocol: {{ .protocol }}
      {{- with .hostname }}
      hostname: {{ quote . }}
      {{- end }}
      {{- with .namespacePolicy }}
      allowedRoutes: {namespaces: {{ toJson . }}}
      {{- end }}
      {{- if eq .protocol "HTTPS" }}
      tls: {{ toJson (dict "mode" .mode "certificateRefs" (required "HTTPS needs a certificate" .certificateRefs)) }}
      {{- end }}
    {{- end }}
{{- end }}
