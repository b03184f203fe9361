config:
  kube-hetzner:charts:
    flux:
      chart: flux2
      version: 2.18.3
      repository: https://fluxcd-community.github.io/helm-charts
      namespace: flux-system
  kube-hetzner:manifests:
    flux: |
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: GitRepository
      metadata: {name: fleet, namespace: flux-system}
      spec:
        url: https://github.com/example/fleet
        ref: {branch: main}
        interval: 1m
      ---
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: fleet, namespace: flux-system}
      spec:
        sourceRef: {kind: GitRepository, name: fleet}
        path: ./clusters/prod
        interval: 10m
        prune: true
        # Taking this object out of the stack file then leaves the workloads running.
        deletionPolicy: Orphan
