{{- $name := .Release.Name }}
{{- $prometheus := .Values.prometheus.prometheusSpec }}
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}}
data:
  alertmanager.yaml: "{route: {receiver: nobody}, receivers: [{name: nobody}]}"
  prometheus.yaml: |
    global: {evaluation_interval: 5s}
    rule_files: ["rules-*.yaml"]
    alerting: {alertmanagers: [{static_configs: [{targets: ["{{ $name }}-alertmanager:9093"]}]}]}
  rules-watchdog.yaml: |
    groups: [{name: general, rules: [{alert: Watchdog, expr: vector(1), labels: {severity: none}}]}]
  {{- range $file, $rules := .Values.additionalPrometheusRulesMap }}
  rules-{{ $file }}.yaml: {{ toJson $rules | quote }}
  {{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: prometheus-{{ $name }}-prometheus}
spec:
  selector: {matchLabels: {app: prometheus}}
  volumeClaimTemplates: [{{ merge (dict "metadata" (dict "name" "db")) $prometheus.storageSpec.volumeClaimTemplate | toJson }}]
  template:
    metadata: {labels: {app: prometheus}}
    spec:
      volumes: [{name: config, configMap: {name: {{ $name }}}}]
      containers:
        - name: prometheus
          image: lab/prometheus:lab
          command: [/prometheus, --config.file=/config/prometheus.yaml, --storage.tsdb.path=/db, --rules.alert.resend-delay=5s]
          resources: {{ toJson $prometheus.resources }}
          volumeMounts: [{name: config, mountPath: /config}, {name: db, mountPath: /db}]
{{- $alertmanager := list "/prometheus-alertmanager" "--config.file=/config/alertmanager.yaml" "--storage.path=/tmp" "--cluster.listen-address=" }}
{{- $grafana := list "sh" "-c" "echo Grafana >/tmp/index.html; trap exit TERM; httpd -f -p 3000 -h /tmp & wait" }}
{{- range $part := list (list "alertmanager" $alertmanager 9093 9093) (list "grafana" $grafana 80 3000) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}-{{ first $part }}}
spec:
  selector: {matchLabels: {app: {{ first $part }}}}
  template:
    metadata: {labels: {app: {{ first $part }}}}
    spec:
      volumes: [{name: config, configMap: {name: {{ $name }}}}]
      containers:
        - name: {{ first $part }}
          image: lab/prometheus:lab
          command: {{ index $part 1 | toJson }}
          volumeMounts: [{name: config, mountPath: /config}]
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}-{{ first $part }}}
spec:
  selector: {app: {{ first $part }}}
  ports: [{name: http-web, port: {{ index $part 2 }}, targetPort: {{ index $part 3 }}}]
{{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}-grafana}
stringData: {admin-user: admin, admin-password: {{ randAlphaNum 40 | quote }}}
