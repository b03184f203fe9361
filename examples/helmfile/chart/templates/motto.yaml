apiVersion: v1
kind: ConfigMap
metadata:
  name: motto
data:
  text: {{ quote .Values.text }}
