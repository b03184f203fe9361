apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: longhorn
  annotations: {storageclass.kubernetes.io/is-default-class: {{ quote .Values.persistence.defaultClass }}}
provisioner: driver.longhorn.io
