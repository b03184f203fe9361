apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: csi.hetzner.cloud}
spec: {attachRequired: true, fsGroupPolicy: File, podInfoOnMount: true}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: hcloud-csi-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: hcloud-csi-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: hcloud-csi-controller, namespace: {{ .Release.Namespace }}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hcloud-csi-controller}
spec:
  replicas: {{ .Values.controller.replicaCount }}
  strategy: {{ toJson .Values.controller.updateStrategy }}
  selector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}, app.kubernetes.io/component: controller}}
  template:
    metadata:
      labels: {app.kubernetes.io/instance: {{ .Release.Name }}, app.kubernetes.io/component: controller}
      annotations: {{ toJson .Values.controller.podAnnotations }}
    spec:
      serviceAccountName: hcloud-csi-controller
      tolerations: {{ toJson .Values.controller.tolerations }}
      affinity: {{ toJson .Values.controller.affinity }}
      volumes: [{name: socket-dir, emptyDir: {}}]
      containers:
        - name: driver
          image: lab/hcloud-csi-controller:lab
          env:
            - {name: LEADER_ELECT, value: {{ gt (int .Values.controller.replicaCount) 1 | quote }}}
            - {name: HCLOUD_TOKEN, valueFrom: {secretKeyRef: {name: hcloud, key: token}}}
            - name: HCLOUD_VOLUME_EXTRA_LABELS
              value: "{{ range $key, $value := .Values.controller.volumeExtraLabels }}{{ $key }}={{ $value }},{{ end }}"
{{- if and .Values.controller.podDisruptionBudget.create (gt (int .Values.controller.replicaCount) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: hcloud-csi-controller}
spec:
  minAvailable: 1
  selector: {matchLabels: {app.kubernetes.io/instance: {{ .Release.Name }}, app.kubernetes.io/component: controller}}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hcloud-csi-node
  labels: {app.kubernetes.io/instance: {{ .Release.Name }}}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: node}}
  template:
    metadata: {labels: {app.kubernetes.io/component: node}}
    spec:
      hostNetwork: {{ .Values.node.hostNetwork }}
      tolerations: [{operator: Exists, effect: NoSchedule}, {operator: Exists, effect: NoExecute}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: instance.hetzner.cloud/provided-by, operator: NotIn, values: [robot]}]
      volumes:
        - {name: kubelet, hostPath: {path: /var/lib/kubelet}}
        - {name: disks, hostPath: {path: /dev/disk/by-id}}
        - {name: meta-data, hostPath: {path: /var/lib/cloud/seed/nocloud/meta-data}}
      containers:
        - name: driver
          image: lab/hcloud-csi-node:lab
          ports: [{name: healthz, containerPort: 9808}]
          securityContext: {privileged: true}
          volumeMounts:
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: disks, mountPath: /dev/disk/by-id}
            - {name: meta-data, mountPath: /meta-data}
{{- range .Values.storageClasses }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ .name }}
  annotations: {storageclass.kubernetes.io/is-default-class: {{ quote .defaultStorageClass }}}
provisioner: csi.hetzner.cloud
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
reclaimPolicy: {{ .reclaimPolicy }}
parameters: {{ toJson .extraParameters }}
{{- end }}
