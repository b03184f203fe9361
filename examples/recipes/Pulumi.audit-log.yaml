config:
  kube-hetzner:controlPlane:
    k3sConfig:
      kube-apiserver-arg:
        - audit-policy-file=/etc/rancher/k3s/audit-policy.yaml
        - audit-log-path=/var/log/kubernetes/audit.log
        - audit-log-maxsize=100 # In megabytes.
        - audit-log-maxbackup=10
    nodeSetup:
      files:
        # Who did what, without Kubernetes' own traffic, and never with the content of an object.
        /etc/rancher/k3s/audit-policy.yaml:
          content: |
            apiVersion: audit.k8s.io/v1
            kind: Policy
            omitStages: [RequestReceived]
            rules:
              - level: None
                userGroups: ["system:nodes"]
              - level: None
                resources: [{group: coordination.k8s.io, resources: [leases]}]
              - level: None
                nonResourceURLs: [/healthz*, /livez*, /readyz*]
              - level: Metadata
