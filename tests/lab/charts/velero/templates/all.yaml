{{- if or .Values.upgradeCRDs .Values.snapshotsEnabled }}
{{- fail "The lab has neither the job for the CRDs nor a location for snapshots." }}
{{- end }}
{{- define "environment" }}
- {name: VELERO_NAMESPACE, value: {{ .Release.Namespace }}}
- {name: VELERO_SCRATCH_DIR, value: /scratch}
- {name: AWS_SHARED_CREDENTIALS_FILE, value: /credentials/cloud}
{{- range .Values.configuration.extraEnvVars }}
- {{ toJson . }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: velero-server}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: velero-server}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: velero-server, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: velero, labels: {component: velero}}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {name: velero}}
  template:
    metadata:
      labels: {name: velero}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: velero-server
      terminationGracePeriodSeconds: 3600
      tolerations: {{ toJson .Values.tolerations }}
      initContainers: {{ toJson .Values.initContainers }}
      volumes:
        - {name: cloud-credentials, secret: {secretName: {{ .Values.credentials.existingSecret }}}}
        - {name: plugins, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      containers:
        - name: velero
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          command: [/velero, server, --uploader-type=kopia]
          args:
            {{- with .Values.configuration.defaultBackupStorageLocation }}
            - --default-backup-storage-location={{ . }}
            {{- end }}
            {{- with .Values.configuration.defaultRepoMaintainFrequency }}
            - --default-repo-maintain-frequency={{ . }}
            {{- end }}
            {{- with .Values.configuration.disableInformerCache }}
            - --disable-informer-cache={{ . }}
            {{- end }}
          env: {{ include "environment" . | nindent 12 }}
          resources: {{ toJson .Values.resources }}
          readinessProbe: {httpGet: {path: /metrics, port: 8085}, periodSeconds: 2}
          volumeMounts:
            - {name: cloud-credentials, mountPath: /credentials}
            - {name: plugins, mountPath: /plugins}
            - {name: scratch, mountPath: /scratch}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
{{- if .Values.deployNodeAgent }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-agent}
spec:
  updateStrategy: {{ toJson .Values.nodeAgent.updateStrategy }}
  selector: {matchLabels: {name: node-agent}}
  template:
    metadata:
      labels: {name: node-agent, role: node-agent}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: velero-server
      terminationGracePeriodSeconds: 3600
      securityContext: {runAsUser: 0}
      tolerations: {{ toJson .Values.nodeAgent.tolerations }}
      volumes:
        - {name: cloud-credentials, secret: {secretName: {{ .Values.credentials.existingSecret }}}}
        - {name: host-pods, hostPath: {path: /var/lib/kubelet/pods}}
        - {name: scratch, emptyDir: {}}
      containers:
        - name: node-agent
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          command: [/velero, node-agent, server]
          env:
            {{- include "environment" . | nindent 12 }}
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          resources: {{ toJson .Values.nodeAgent.resources }}
          volumeMounts:
            - {name: cloud-credentials, mountPath: /credentials}
            - {name: host-pods, mountPath: /host_pods, mountPropagation: HostToContainer}
            - {name: scratch, mountPath: /scratch}
{{- end }}
{{- range .Values.configuration.backupStorageLocation }}
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: {{ .name }}}
spec:
  provider: {{ .provider }}
  accessMode: {{ .accessMode }}
  {{- with .default }}
  default: {{ . }}
  {{- end }}
  {{- with .credential }}
  credential: {{ toJson . }}
  {{- end }}
  objectStorage: {{ pick . "bucket" "prefix" "caCert" | toJson }}
  config: {{ toJson .config }}
{{- end }}
{{- range $name, $schedule := .Values.schedules }}
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: velero-{{ $name }}}
spec: {{ pick $schedule "schedule" "template" | toJson }}
{{- end }}
{{- range $name, $map := .Values.configMaps }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: velero-{{ $name }}}
data: {{ toJson $map.data }}
{{- end }}
{{- range .Values.extraObjects }}
---
{{ tpl (toYaml .) $ }}
{{- end }}
