# shellcheck shell=bash
# The labels and annotations that we keep on a Node.

# apply_fields KUBECTL NODE: sets those of data/fields.yaml. Applying them again without one removes it.
apply_fields() {
  echo "  name: \"$2\"" | cat data/fields.yaml - |
    "$1" apply --server-side --force-conflicts --validate=false --field-manager kube-hetzner --filename -
}
