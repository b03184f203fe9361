# shellcheck shell=bash
# Helm installs the CRDs in a chart's crds/ folder once, and never upgrades them. This does so for Traefik.
# kube-prometheus-stack, the only other add-on with such a folder, has a Job for it.

# update_crds NAMESPACE RELEASE. Helm's record of a release holds the chart's files, wherever the chart came from.
update_crds() {
  local file
  kubectl --namespace "$1" get secrets --selector "owner=helm,name=$2,status=deployed" \
    --output 'jsonpath={.items[*].data.release}' >record || return
  [[ -s record ]] || return 0
  base64 -d record | base64 -d | gzip -d >release.json || return
  # Other projects' CRDs, which a chart may carry along, could be newer in the cluster.
  grep -oE '"name":"crds/([a-z]+\.)?traefik\.io_[^"]*","data":"[^"]*' release.json | sed 's/.*"//' >encoded || return 0
  while read -r file; do base64 -d <<<"$file" && printf '\n---\n'; done <encoded >crds.yaml
  k3s kubectl apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename crds.yaml
}
