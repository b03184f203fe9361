#!/bin/bash
# Gives the cluster the CRDs of the Gateway API in at least our version. It deletes none, and makes none older.
source lib/common.sh
source lib/api.sh
source lib/machine.sh

GROUP=gateway.networking.k8s.io
pinned=$(<data/version)

# Writes a line with the name, version and channel of each CRD that the cluster has.
look() {
  local notes=".metadata.annotations.${GROUP//./\\.}" names
  mapfile -t names < <(sed "s/ .*/.$GROUP/" data/checksums)
  kubectl get customresourcedefinitions "${names[@]}" --ignore-not-found \
    --output "jsonpath={range .items[*]}{.spec.names.plural} {$notes/bundle-version} {$notes/channel}{'\n'}{end}" >present
}

# download CRD CHECKSUM
download() {
  local fix="Check addons.traefik.gateway_download_url"
  say "downloading the CRD $1 of the Gateway API $pinned"
  # The address may hold a password, which other users would see in an argument.
  curl --fail --silent --show-error --location --globoff --output "$1.yaml" --max-time 60 --retry 4 --retry-all-errors \
    --config <(echo "url = $(<data/download-url)/$pinned/config/crd/standard/${GROUP}_$1.yaml") 2>last-try ||
    fail "could not download the CRD $1 of the Gateway API $pinned. $fix"
  [[ $(sha256sum <"$1.yaml") == "$2  -" ]] || fail "the checksum of the CRD $1 is wrong, so nothing was installed. $fix"
}

is_new_enough() { printf '%s\n' "$pinned" "$1" | sort --version-sort --check=quiet; }

# From 1.37 on, k3s may be installing a newer release at this very moment. Unlike `apply`, `create` cannot undo that.
create() { look && { grep -q "^$1 " present || kubectl create --filename "$1.yaml"; }; }

wait_for 300 "the API" use_any_api
wait_for 120 "the API" look
missing=() outdated=()
while read -r -u 3 crd checksum; do
  if ! read -r _ version channel < <(grep "^$crd " present); then
    missing+=("$crd")
  elif is_new_enough "$version"; then
    continue
  elif [[ $channel == standard ]]; then
    outdated+=("$crd")
  else
    fail "the CRD $crd.$GROUP is older than $pinned, and ours could drop fields of yours, as it is not of the standard channel. Update it yourself"
  fi
  download "$crd" "$checksum"
done 3<data/checksums

for crd in "${missing[@]}"; do
  wait_for 120 "the API to take the CRD $crd" create "$crd"
done
for crd in "${outdated[@]}"; do
  wait_for 120 "the API to take the CRD $crd" \
    kubectl apply --server-side --force-conflicts --field-manager kube-hetzner --filename "$crd.yaml"
done
wait_for 120 "the API to serve the CRDs" kubectl get --all-namespaces "$(sed "s/ .*/.$GROUP/" data/checksums | paste -sd ,)"
