{{- $instance := printf "%s-%s" .Release.Name .Release.Namespace }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: traefik}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: traefik, namespace: {{ .Release.Namespace }}}]
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: traefik
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec: {controller: traefik.io/ingress-controller}
---
apiVersion: v1
kind: Service
metadata: {name: traefik}
spec:
  type: {{ .Values.service.spec.type }}
  selector: {app.kubernetes.io/instance: {{ $instance }}}
  ports:
    {{- range $name, $port := .Values.ports }}
    {{- if ($port.expose).default }}
    - {name: {{ $name }}, port: {{ $port.exposedPort }}, targetPort: {{ $name }}}
    {{- end }}
    {{- end }}
---
apiVersion: apps/v1
kind: {{ .Values.deployment.kind }}
metadata:
  name: traefik
  labels: {app.kubernetes.io/instance: {{ $instance }}}
spec:
  {{ ternary "updateStrategy" "strategy" (eq .Values.deployment.kind "DaemonSet") }}: {{ toJson .Values.updateStrategy }}
  minReadySeconds: {{ .Values.deployment.minReadySeconds }}
  selector: {matchLabels: {app.kubernetes.io/instance: {{ $instance }}}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: traefik, app.kubernetes.io/instance: {{ $instance }}}
      annotations: {{ toJson .Values.deployment.podAnnotations }}
    spec:
      serviceAccountName: traefik
      terminationGracePeriodSeconds: {{ .Values.deployment.terminationGracePeriodSeconds }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      containers:
        - name: traefik
          image: traefik:lab
          # The lab has one image. Another tag still makes other pods, as it does with the real chart.
          env: [{name: IMAGE_TAG, value: {{ .Values.image.tag | default "v3.7.11" }}}]
          readinessProbe: {httpGet: {path: /ping, port: 8080}, periodSeconds: 2}
          ports:
            {{- range $name, $port := .Values.ports }}
            - {name: {{ $name }}, containerPort: {{ $port.port }}{{ with $port.hostPort }}, hostPort: {{ . }}{{ end }}}
            {{- end }}
          args:
            - --ping
            - --entryPoints.websecure.http.tls=true
            {{- range $name, $port := .Values.ports }}
            - --entryPoints.{{ $name }}.address=:{{ $port.port }}
            {{- with $port.asDefault }}
            - --entryPoints.{{ $name }}.asDefault={{ . }}
            {{- end }}
            {{- with (($port.http).redirections).entryPoint }}
            - --entryPoints.{{ $name }}.http.redirections.entryPoint.to=:{{ (get $.Values.ports .to).exposedPort }}
            - --entryPoints.{{ $name }}.http.redirections.entryPoint.scheme={{ .scheme }}
            - --entryPoints.{{ $name }}.http.redirections.entryPoint.permanent={{ .permanent }}
            {{- end }}
            {{- range $setting, $value := ($port.transport).lifeCycle }}
            - --entryPoints.{{ $name }}.transport.lifeCycle.{{ $setting }}={{ $value }}
            {{- end }}
            {{- with ($port.proxyProtocol).trustedIPs }}
            - --entryPoints.{{ $name }}.proxyProtocol.trustedIPs={{ join "," . }}
            {{- end }}
            {{- end }}
            - --providers.kubernetesIngress
            {{- with .Values.providers.kubernetesIngress }}
            {{- if .publishedService.enabled }}
            - --providers.kubernetesIngress.ingressEndpoint.publishedService={{ $.Release.Namespace }}/traefik
            {{- end }}
            {{- with .ingressEndpoint.ip }}
            - --providers.kubernetesIngress.ingressEndpoint.ip={{ . }}
            {{- end }}
            {{- end }}
            {{- with .Values.providers.kubernetesGateway }}
            {{- if .enabled }}
            - --providers.kubernetesGateway
            {{- with .statusAddress.ip }}
            - --providers.kubernetesGateway.statusAddress.ip={{ . }}
            {{- end }}
            {{- if .statusAddress.service.enabled }}
            - --providers.kubernetesGateway.statusAddress.service.name=traefik
            - --providers.kubernetesGateway.statusAddress.service.namespace={{ $.Release.Namespace }}
            {{- end }}
            {{- end }}
            {{- end }}
            {{- if .Values.providers.kubernetesIngressNGINX.enabled }}
            - --providers.kubernetesIngressNGINX
            {{- range $setting, $value := omit .Values.providers.kubernetesIngressNGINX "enabled" }}
            - --providers.kubernetesIngressNGINX.{{ $setting }}={{ $value }}
            {{- end }}
            {{- end }}
            {{- range .Values.additionalArguments }}
            - {{ quote . }}
            {{- end }}
