# shellcheck shell=bash
# A Node's taints are one atomic list, so an annotation records which of them are ours.

# Somebody may have taken it off already.
untaint() { kubectl taint node "$1" "$2-" 2>refusal || grep 'taint .* not found' refusal; }

apply_taints() {
  local name wanted had taint
  nodes_with '{.metadata.annotations.kube-hetzner/taints}' || return
  while read -r name wanted; do
    had=$(awk -v name="$name" '$1 == name { $1 = ""; print substr($0, 2) }' nodes)
    [[ $had != "$wanted" ]] || continue
    for taint in $had; do
      [[ " $wanted " == *" $taint "* ]] || untaint "$name" "$taint" || return
    done
    for taint in $wanted; do
      kubectl taint node "$name" "$taint" --overwrite || return
    done
    kubectl annotate node "$name" --overwrite "kube-hetzner/taints=$wanted" || return
  done <data/taints
}
