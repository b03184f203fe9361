config:
  kube-hetzner:k3sConfig:
    kube-apiserver-arg:
      - oidc-issuer-url=https://accounts.example.com
      - oidc-client-id=kubernetes
      - oidc-username-claim=email
      - oidc-groups-claim=groups
      - "oidc-groups-prefix=oidc:"
  kube-hetzner:manifests:
    logins: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: "oidc:developers"}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
      subjects:
        - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "oidc:developers"}
