# shellcheck shell=bash
# Keeps the nodes that hold data on their own disks, unless the user has said that it may go.

# For each volume of k3s's provisioner: its node, its claim and their fate.
read -r -d '' LOCAL_VOLUMES <<'TEMPLATE' || true
{{range $volume := .items}}{{with .metadata.annotations}}
{{- if eq (or (index . "pv.kubernetes.io/provisioned-by") "") "rancher.io/local-path"}}{{with $spec := $volume.spec}}
{{- range .nodeAffinity.required.nodeSelectorTerms}}{{range or .matchExpressions .matchFields}}{{range .values}}{{.}}
{{- ""}} {{with $spec.claimRef}}{{.namespace}}/{{.name}}{{else}}unclaimed/{{$volume.metadata.name}}{{end}}
{{- ""}} {{$volume.status.phase}}-{{$spec.persistentVolumeReclaimPolicy}}{{"\n"}}
{{- end}}{{end}}{{end}}{{end}}{{end}}{{end}}{{end}}
TEMPLATE

# claims_on NAME...: writes the node, claim and fate of each local volume there to the file `claims`.
claims_on() {
  kubectl get persistentvolumes --output "go-template=$LOCAL_VOLUMES" >volumes || return
  awk -v nodes=" $* " 'index(nodes, " " $1 " ") && $3 != "Released-Delete"' volumes >claims
}

is_disposable() {
  local pattern
  while read -r pattern; do
    # shellcheck disable=SC2053 # It is a pattern.
    [[ $1 != $pattern ]] || return 0
  done <data/disposable-claims
  return 1
}

# may_lose_their_disks NAME...
may_lose_their_disks() {
  local name claim status=0
  wait_for 120 "the API" claims_on "$@"
  while read -r name claim _; do
    is_disposable "$claim" || { say "$name holds the local volume of the claim $claim" && status=1; }
  done <claims
  ((status == 0)) || say "every server stays, as that data would be lost. Copy it and delete the claim," \
    "or name the claim in addons.local_storage.disposable_claims"
  return $status
}

# Their pods would otherwise wait for ever for a node that is gone. A StatefulSet makes its claim again.
delete_disposable_claims() {
  local claim
  while read -r -u 3 claim; do
    say "deleting the claim $claim, whose node leaves"
    wait_for 120 "the API" kubectl --namespace "${claim%/*}" delete pvc "${claim#*/}" --ignore-not-found --wait=false
  done 3< <(awk '$3 ~ /^Bound/ { print $2 }' claims)
}
